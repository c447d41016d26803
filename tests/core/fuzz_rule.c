/* A rule or a duration is refused with a printable message, or reads back from its own text. */
#include "fuzz_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    char *text = input_text(data, len);
    char written[RATION_TEXT_SIZE];
    ration_error error;
    ration_rule rules[2];
    if (ration_rule_parse(text, &rules[0], &error) == RATION_OK)
        require(ration_rule_parse(ration_rule_format(&rules[0], written), &rules[1], NULL) ==
                    RATION_OK &&
                memcmp(&rules[0], &rules[1], sizeof *rules) == 0);
    else
        require_printable(&error);

    int64_t us[2];
    if (ration_duration_parse(text, &us[0], &error) == RATION_OK)
        require(ration_duration_parse(ration_duration_format(us[0], written), &us[1], NULL) ==
                    RATION_OK &&
                us[0] == us[1]);
    else
        require_printable(&error);
    free(text);
    return 0;
}
