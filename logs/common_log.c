#include "logs/common_log.h"

static bool read_address(struct text text, ration_address *address)
{
    /* Nearly every word that comes here is a dash. */
    return text.len > 1 && ration_address_parse(text.at, text.len, address, NULL) == RATION_OK;
}

static bool has_port(struct text host)
{
    const char *colon = memrchr(host.at, ':', host.len);
    return colon != NULL && colon + 1 < text_end(host) && char_is_digit(colon[1]);
}

/* Whether the word is an address, in whatever marks, and not the peer's. */
static bool is_other_address(const struct entry *entry, struct text word)
{
    while (word.len > 1 && char_is_in(*word.at, "\"(["))
        word = text_between(word.at + 1, text_end(word));
    while (word.len > 1 && char_is_in(word.at[word.len - 1], "\")],"))
        word.len--;
    ration_address address;
    return read_address(word, &address) &&
           !(entry->peer_is_address && memcmp(&address, &entry->address, sizeof address) == 0);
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

/* Whether an address is among the added fields, by itself or as NAME=ADDRESS. */
static bool trailer_has_address(const struct entry *entry)
{
    struct text rest = entry->fields[FIELD_TRAILER];
    while (rest.len > 0) {
        struct text word = text_next_word(&rest);
        const char *equals = memchr(word.at, '=', word.len);
        if (is_other_address(entry,
                             equals != NULL ? text_between(equals + 1, text_end(word)) : word))
            return true;
    }
    return false;
}

/* A name is a client's only if nothing else on the line could be the client. */
static bool is_client_name(const struct entry *entry)
{
    struct text gap = entry->fields[FIELD_GAP];
    return !has_port(entry->peer) && !text_has_any(entry->peer, "\"|={") &&
           (gap.len == 0 || text_trim(gap).len == 0) && entry_forwarded_for(entry).len == 0 &&
           !trailer_has_address(entry);
}

bool common_log_is_certain(const struct entry *entry, bool expected)
{
    (void)expected;
    return has_only_ident_and_user(entry) && (entry->peer_is_address || is_client_name(entry));
}

/* Two addresses in front may be a proxy and its client, in either order. So a bare address is a
 * virtual host only among lines that have one. */
bool common_log_is_certain_after_host(const struct entry *entry, bool expected)
{
    struct text host = entry->fields[FIELD_HOST];
    ration_address address;
    if (text_has_any(host, "\",") || !common_log_is_certain(entry, expected))
        return false;
    if (!entry->peer_is_address)
        return has_port(host) && !read_address(host, &address);
    if (host.len > 0 && !read_address(host, &address))
        return true;
    return expected || (has_port(host) && text_has_any(host, ".]"));
}
