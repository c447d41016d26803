#include "commands.h"
#include "options.h"

#ifdef RATION_SERVER
#include "server/serve.h"
#endif

int command_serve(void)
{
    if (!has_option(OPTION_CONFIG))
        reject("serve needs its policies: ration serve --config FILE");
#ifdef RATION_SERVER
    must(serve_run(option_value(OPTION_CONFIG), option_value(OPTION_LISTEN),
                   option_value(OPTION_STORE), &last_error));
    return EXIT_DONE;
#else
    reject("this command was built without the server (RATION_SERVER=OFF)");
#endif
}
