#include "config/key_text.h"

#include "base/sha256.h"
#include "config/pattern.h"
#include "config/policy.h"

#define DIGEST_DIGITS SHA256_MOST_DIGITS
#define LONGEST_HINT 4
#define BYTES_PER_HINT_BYTE 5

/* Authorization, and Proxy-Authorization and the like: a scheme and a secret. */
static bool holds_credentials(const ration_key_part *part)
{
    struct span name = span_of(part->name);
    size_t len = strlen("authorization");
    return part->source == RATION_KEY_HEADER && span_len(name) >= len &&
           span_is((struct span){name.to - len, name.to}, "Authorization");
}

/* A short user name or country is better shown. These variables of nginx's are what was sent. */
static bool is_secret_however_short(const ration_key_part *part)
{
    if (part->source != RATION_KEY_VARIABLE)
        return part->source >= RATION_KEY_QUERY;
    struct span name = span_of(part->name);
    struct span family = span_cut(&name, '_');
    return span_is(family, "http") || span_is(family, "cookie") || span_is(family, "arg");
}

unsigned key_spelling_of(const ration_key_part *part)
{
    unsigned variant = part == app_key_recipe.parts          ? 2
                       : part->source == RATION_KEY_VARIABLE ? is_secret_however_short(part)
                                                             : holds_credentials(part);
    return 3 * part->source + variant;
}

/* ---- Spelling -------------------------------------------------------------------------------- */

/* Cuts "Bearer " off the usual credentials, which are spelled as they should be. */
static bool cut_usual_scheme(struct span *text)
{
    return span_skip(text, "Bearer ") && !span_is_empty(*text) && !is_blank(*text->from) &&
           !is_blank(text->to[-1]);
}

/* As "Bearer" is spelled, unless the scheme is known to be written otherwise. */
static char *put_scheme(struct span scheme, char *out)
{
    static const char *const irregular[] = {"ApiKey", "Api-Key", "AWS4-HMAC-SHA256", "DPoP", "JWT",
                                            "NTLM",   "OAuth"};
#pragma GCC unroll 8 /* so that their lengths are constants */
    for (size_t i = 0; i < sizeof irregular / sizeof *irregular; i++)
        if (span_is(scheme, irregular[i]))
            return mempcpy(out, irregular[i], span_len(scheme));
    char *end = out + span_len(span_lower(scheme, out));
    *out = ascii_upper(*out);
    return end;
}

/* HTTP ignores a scheme's letter case, and how many spaces follow it. */
static struct span spell_credentials(struct span text, char *room)
{
    struct span scheme = {text.from, span_find(text, ' ')};
    scheme.to = span_find(scheme, '\t');
    struct span secret = span_trim((struct span){scheme.to, text.to});
    if (span_is_empty(secret) || span_is_empty(scheme))
        return text;
    char *end = put_scheme(scheme, room);
    *end++ = ' ';
    memmove(end, secret.from, span_len(secret));
    return (struct span){room, end + span_len(secret)};
}

/* Back ends take a cookie out of its quotes, and decode it. */
static struct span spell_cookie(struct span text, char *room)
{
    if (span_len(text) > 2 && *text.from == '"' && text.to[-1] == '"')
        text = (struct span){text.from + 1, text.to - 1};
    return span_decode(text, '+', room);
}

static struct span spell_method(struct span text, char *room)
{
    if (span_is(text, "HEAD"))
        return span_of("GET");
    for (size_t i = 0; i < span_len(text); i++)
        room[i] = ascii_upper(text.from[i]);
    return span_at(room, span_len(text));
}

struct span key_spell(const ration_key_part *part, struct span value, char *room)
{
    switch (part->source) {
    case RATION_KEY_HEADER:
        if (cut_usual_scheme(&(struct span){value.from, value.to}) || !holds_credentials(part))
            return value;
        return spell_credentials(value, room);
    case RATION_KEY_COOKIE:
        return spell_cookie(value, room);
    case RATION_KEY_METHOD:
        return spell_method(value, room);
    case RATION_KEY_HOST:
        return span_lower(host_of_authority(value), room);
    case RATION_KEY_PATH:
        return path_plain(value, room);
    case RATION_KEY_GLOBAL:
    case RATION_KEY_IP:
    case RATION_KEY_QUERY:
    case RATION_KEY_VARIABLE:
        break;
    }
    return value;
}

struct span key_token(const ration_key_part *part, struct span value)
{
    static const char *const schemes[] = {"Token", "ApiKey", "Api-Key", "Key", "JWT",
                                          "DPoP",  "OAuth",  "SSWS",    "Bot"};
    struct span token = value;
    if (part->source == RATION_KEY_HEADER && cut_usual_scheme(&token))
        return token;
    token = value;
    struct span scheme = span_cut(&token, ' ');
    token = span_trim(token);
    if (part->source != RATION_KEY_HEADER || span_is_empty(token))
        return value;
    if (span_is(scheme, "Bearer"))
        return token;
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        if (span_is(scheme, schemes[i]) && holds_credentials(part))
            return token;
    return value;
}

/* ---- Digests --------------------------------------------------------------------------------- */

/* Tokens often begin alike, so the hint is the end. But Basic ends in a password. */
static struct span hint_of(struct span secret)
{
    bool is_basic = span_skip(&secret, "Basic ");
    while (!span_is_empty(secret) && secret.to[-1] == '=')
        secret.to--;
    size_t len = span_len(secret) / BYTES_PER_HINT_BYTE;
    len = len < LONGEST_HINT ? len : LONGEST_HINT;
    return span_at(is_basic ? secret.from : secret.to - len, len);
}

struct span key_digest(const ration_key_part *part, struct span value, char out[KEY_DIGEST_SIZE])
{
    if (!is_secret_however_short(part) &&
        (part->source != RATION_KEY_VARIABLE || span_len(value) <= LONGEST_PLAIN_VALUE))
        return span_at(out, 0);
    struct span secret = key_token(part, value);
    char *end = stpcpy(out, key_label(part));
    *end++ = '.';
    for (struct span hint = hint_of(secret); !span_is_empty(hint); hint.from++)
        *end++ = (char)(is_letter(*hint.from) || is_digit(*hint.from) ? *hint.from : '_');
    *end++ = '.';
    return (struct span){out, sha256_hex(secret, DIGEST_DIGITS, end)};
}

bool key_is_digest(const ration_key_part *part, struct span text)
{
    if (part->source < RATION_KEY_QUERY || !span_skip(&text, key_label(part)) ||
        !span_skip(&text, ".") || !span_is_name(text))
        return false;
    struct span hint = span_cut(&text, '.');
    for (const char *c = text.from; c < text.to; c++)
        if (!is_digit(*c) && (*c < 'a' || *c > 'f'))
            return false;
    return span_len(hint) <= LONGEST_HINT && span_len(text) == DIGEST_DIGITS;
}

bool key_cut_label(const ration_key_part *part, struct span *text)
{
    struct span value = *text;
    if (!span_skip(&value, key_label(part)) || !span_skip(&value, ":") || span_is_empty(value))
        return false;
    *text = value;
    return true;
}
