#include "logs/unnamed.h"

/* ---- The forwarded list ---------------------------------------------------------------------- */

static bool ends_in_address(struct text list)
{
    return text_is_address(text_last_item(&list));
}

/* A Host or an agent may be an address now and then, and X-Forwarded-For is the capture that has
 * been so most often. */
static struct text find_in_captures(struct text text, uint64_t scores[MAX_CAPTURES])
{
    struct text found = {0};
    text_next_item(&text, '{');
    if (!text_has_any(text, "}"))
        return found;
    struct text rest = text_next_item(&text, '}');
    bool has_more = true; /* the last capture may be empty */
    uint64_t most = 0;
    for (size_t i = 0; has_more && i < MAX_CAPTURES; i++) {
        has_more = text_has_any(rest, "|");
        struct text value = text_next_item(&rest, '|');
        bool is_list = ends_in_address(value);
        if (is_list)
            scores[i] += text_has_any(value, ",") ? 2 : 1;
        if (scores[i] > most || (scores[i] == most && is_list)) {
            most = scores[i];
            found = is_list ? value : (struct text){0};
        }
    }
    return found;
}

/* The list is the first field, as in nginx's own "main" format, or else the last. There, an address
 * with a port is an upstream's. */
static struct text find_in_trailer(struct text trailer)
{
    const char *end = text_end(trailer);
    const char *closing = *trailer.at == '"' ? memchr(trailer.at + 1, '"', trailer.len - 1) : NULL;
    if (closing != NULL && ends_in_address(text_between(trailer.at + 1, closing)))
        return text_between(trailer.at + 1, closing);

    const char *opening = end[-1] == '"' ? memrchr(trailer.at, '"', trailer.len - 1) : NULL;
    struct text list = opening != NULL ? text_between(opening + 1, end - 1) : trailer;
    struct text rest = list;
    struct text last = text_last_item(&rest);
    bool has_port = text_has_any(last, ":") && text_has_any(last, ".]") && *last.at != ':';
    return text_is_address(last) && !has_port ? list : (struct text){0};
}

struct text unnamed_forwarded_for(const struct entry *entry, uint64_t scores[MAX_CAPTURES])
{
    if (entry->fields[FIELD_CAPTURES].len > 0)
        return find_in_captures(entry->fields[FIELD_CAPTURES], scores);
    if (entry->fields[FIELD_TRAILER].len > 0)
        return find_in_trailer(entry->fields[FIELD_TRAILER]);
    /* A Common line with one more field looks like a Combined one that stops at its referer. */
    bool has_one_more = entry->fields[FIELD_GAP].at != NULL && entry->header_count == 1;
    if (has_one_more && ends_in_address(header_value(entry->headers)))
        return header_value(entry->headers);
    return (struct text){0};
}

/* ---- The client ------------------------------------------------------------------------------ */

static bool has_port(struct text host)
{
    const char *colon = memrchr(host.at, ':', host.len);
    return colon != NULL && colon + 1 < text_end(host) && char_is_digit(colon[1]);
}

/* Whether the word is an address, in whatever marks, and not the peer's. */
static bool is_other_address(const struct entry *entry, struct text word)
{
    while (word.len > 1 && char_is_in(*word.at, "\"(["))
        word = text_after(word, 1);
    while (word.len > 1 && char_is_in(word.at[word.len - 1], "\")],"))
        word.len--;
    ration_address address;
    return text_to_address(word, &address) &&
           !(entry->peer_is_address && address_is(address, entry->address));
}

/* Only IDENT and USER belong between the client and the time. More words are a user's name with
 * spaces, if IDENT is a dash. */
static bool has_only_ident_and_user(const struct entry *entry)
{
    struct text rest = entry->fields[FIELD_USER];
    bool dash_first = false;
    size_t count = 0;
    for (struct text word; (word = text_next_word(&rest)).len > 0; count++) {
        if (word.len == 1 && *word.at == '-')
            dash_first |= count == 0;
        else if (is_other_address(entry, word))
            return false;
    }
    return dash_first || count == 2 || (count < 2 && entry->peer_is_address);
}

/* A name is a client's only if nothing else on the line could be the client. That includes an
 * address among the added fields, by itself or as NAME=ADDRESS. */
static bool is_client_name(const struct entry *entry)
{
    for (struct text rest = entry->fields[FIELD_TRAILER]; rest.len > 0;) {
        struct text word = text_next_word(&rest);
        if (text_has_any(word, "="))
            text_next_item(&word, '=');
        if (is_other_address(entry, word))
            return false;
    }
    struct text gap = entry->fields[FIELD_GAP];
    return !has_port(entry->peer) && !text_has_any(entry->peer, "\"|={") &&
           (gap.len == 0 || text_trim(gap).len == 0) && entry_forwarded_for(entry).len == 0;
}

bool unnamed_client_is_certain(const struct entry *entry, bool is_expected)
{
    if (!has_only_ident_and_user(entry) || !(entry->peer_is_address || is_client_name(entry)))
        return false;
    struct text host = entry->fields[FIELD_HOST];
    if (host.at == NULL)
        return true;
    if (text_has_any(host, "\","))
        return false;
    /* Two addresses in front may be a proxy and its client, in either order. So a bare address is a
     * virtual host only among lines that have one. */
    if (host.len == 0 || text_is_address(host))
        return entry->peer_is_address &&
               (is_expected || (has_port(host) && text_has_any(host, ".]")));
    return entry->peer_is_address || has_port(host);
}
