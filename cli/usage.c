#include "usage.h"

#include "commands/commands.h"
#include "options.h"

#include <string.h>

#define STORE_OPTIONS (OPTION_STORE | OPTION_CONFIG)
#define POLICY_OPTIONS (STORE_OPTIONS | OPTION_POLICY)
#define RULE_OPTIONS (POLICY_OPTIONS | OPTION_TIER)
#define KEY_OPTIONS (RULE_OPTIONS | OPTION_CLIENT)
#define ANSWER_OPTIONS (OPTION_JSON | OPTION_QUIET)
#define TRAFFIC_OPTIONS                                                                            \
    (OPTION_FORMAT | OPTION_TRUSTED_PROXIES | OPTION_MATCH | OPTION_HOST | OPTION_IPV6_PREFIX |    \
     OPTION_CONFIG)

static const struct command commands[] = {
    {.name = "take",
     .operands = "KEY RULE...",
     .summary = "count a hit, unless that would exceed a rule",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_FORCE | OPTION_COST | OPTION_WAIT |
                OPTION_WANT_RECEIPT,
     .run = command_take,
     .help =
         "With several rules, all are charged or none. Exits with 0 if accepted, 1 if refused.\n"
         "A take under a concurrent rule always prints a receipt, for release and extend.\n"
         "\n"
         "  ration take alice 5/min && send-mail\n"
         "  ration take alice 3/min 5/day --json\n"
         "  ration take crawler '2/s sliding' --wait 10s\n"
         "  ration take team 500/min 90000 tokens/min --cost tokens=1200 --receipt\n"
         "  ration take alice --config shop.ini --policy api\n"},
    {.name = "peek",
     .operands = "KEY RULE...",
     .summary = "say what a take would answer, and count nothing",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_COST,
     .run = command_peek,
     .help = "Exits with 0 if a take would be accepted, and with 1 if not. A unit without a\n"
             "--cost is asked for 1.\n"
             "\n"
             "  ration peek alice 5/min\n"
             "  ration peek alice 100/h --cost 20 --json\n"
             "  ration peek --client 2001:db8:9::5 --config shop.ini --policy api\n"},
    {.name = "give-back",
     .operands = "KEY [RULE...]",
     .summary = "refund a take",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_COST | OPTION_RECEIPT,
     .run = command_give_back,
     .help = "Name the rules as the take did; without any, it lowers every window and log.\n"
             "Late or repeated, a plain give-back refunds a later hit. A receipt never does.\n"
             "\n"
             "  ration give-back alice\n"
             "  ration give-back alice 3/min 5/day --cost 2\n"
             "  ration give-back alice 5/min --receipt \"$receipt\"\n"},
    {.name = "settle",
     .operands = "KEY RULE...",
     .summary = "replace what a take paid by the real cost",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_COST | OPTION_RECEIPT,
     .run = command_settle,
     .help =
         "Name the rules as the take did. What was too much is refunded, and what was too little\n"
         "is charged, even past the limit. A rule whose cost is not named stays as it is.\n"
         "A receipt settles once.\n"
         "\n"
         "  ration settle team 500/min 90000 tokens/min --receipt \"$r\" --cost tokens=1800\n"},
    {.name = "release",
     .operands = "KEY RULE...",
     .summary = "free a take's lease",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_RECEIPT,
     .run = command_release,
     .help = "Name the rules as the take did. Only the lease is freed: no other rule is refunded.\n"
             "\n"
             "  receipt=$(ration take exports 3 concurrent --quiet)\n"
             "  ration release exports 3 concurrent --receipt \"$receipt\"\n"},
    {.name = "extend",
     .operands = "KEY RULE...",
     .summary = "make a take's lease last at least one lease from now",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_RECEIPT,
     .run = command_extend,
     .help = "Name the rules as the take did. Exits with 1 if the lease was lost already.\n"
             "\n"
             "  ration extend exports 3 concurrent lease=1m --receipt \"$receipt\"\n"},
    {.name = "run",
     .operands = "KEY RULE... -- COMMAND...",
     .summary = "wait for a turn, then run the command",
     .options = RULE_OPTIONS | OPTION_QUIET | OPTION_COST | OPTION_WAIT,
     .run = command_run,
     .help = "It waits up to --wait, else the policy's wait, else as long as it takes. The exit\n"
             "status is the command's, or 126 or 127 if that cannot be run or found. When ration\n"
             "itself exits with 1, 2 or 3, it says why on stderr. Under a concurrent rule it\n"
             "holds the lease for as long as the command runs.\n"
             "\n"
             "  xargs -n 1 -P 20 ration run api '5/s sliding' -- curl -sO < urls\n"
             "  ration run exports 3 concurrent -- ./export\n"
             "  ration run alerts 1/h --wait 0 -- ./page-the-admin\n"},
    {.name = "clear",
     .operands = "KEY [RULE...]",
     .summary = "forget a key, or all of a policy's",
     .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_ALL,
     .run = command_clear,
     .help = "The key is forgotten under every rule, whichever are named. A policy keeps its own\n"
             "count of the key, which only --policy clears, together with its block and offences.\n"
             "\n"
             "  ration clear alice\n"
             "  ration clear alice@example.com --config shop.ini --policy login\n"
             "  ration clear --client 2001:db8:9::5 --config shop.ini --policy site\n"
             "  ration clear app:42 --policy search\n"
             "  ration clear --all --config shop.ini --policy api\n"},
    {.name = "block",
     .operands = "KEY DURATION",
     .summary = "refuse a key, an address or a network for a time",
     .options = POLICY_OPTIONS | ANSWER_OPTIONS | OPTION_CLIENT,
     .run = command_block,
     .help =
         "A key needs --config and --policy. An address or a network is refused whatever key its\n"
         "requests have: under every policy, unless --policy names one. A longer block stays as\n"
         "it is, and waiters wait a block out.\n"
         "\n"
         "  ration block 203.0.113.0/24 1h --config shop.ini\n"
         "  ration block mallory 1h --config shop.ini --policy login\n"
         "  ration block --client 2001:db8:9::5 1d --config shop.ini --policy site\n"},
    {.name = "unblock",
     .operands = "KEY",
     .summary = "end a key's block, and forget its offences",
     .options = POLICY_OPTIONS | ANSWER_OPTIONS | OPTION_CLIENT,
     .run = command_unblock,
     .help = "Name it as ration blocks shows it. Without --policy, an address or a network is\n"
             "unblocked under every policy. The key's counts stay: ration clear drops those too.\n"
             "\n"
             "  ration unblock 203.0.113.0/24 --config shop.ini\n"
             "  ration unblock mallory --config shop.ini --policy login\n"
             "  ration unblock --client 192.0.2.7 --config shop.ini --policy site\n"},
    {.name = "blocks",
     .summary = "list the keys and networks that are blocked",
     .options = POLICY_OPTIONS | OPTION_JSON,
     .run = command_blocks,
     .help = "Those of every policy, unless --policy names one, in no order.\n"
             "\n"
             "  ration blocks --config shop.ini\n"
             "  ration blocks --policy login --json\n"},
    {.name = "tier",
     .operands = "[KEY NAME]",
     .summary = "put a key or a network in another tier for a time",
     .options = POLICY_OPTIONS | ANSWER_OPTIONS | OPTION_CLIENT | OPTION_FOR | OPTION_END,
     .run = command_tier,
     .help = "It overrides the policy's tiers file, on every machine within a second. Without a "
             "key it\n"
             "lists the overrides.\n"
             "\n"
             "  ration tier 'Bearer abc123' pro --for 1d --config shop.ini --policy api\n"
             "  ration tier 'Bearer abc123' --end --config shop.ini --policy api\n"
             "  ration tier --config shop.ini\n"},
    {.name = "status",
     .summary = "show where a client stands under every policy",
     .options = POLICY_OPTIONS | OPTION_CLIENT | OPTION_HEADER | OPTION_JSON,
     .run = command_status,
     .help = "For each policy: the client's key, its tier and why, what is used and left, and any\n"
             "block. It counts nothing.\n"
             "\n"
             "  ration status --config shop.ini --client 192.0.2.7\n"
             "  ration status --config shop.ini --client 192.0.2.7 --header 'Authorization: Bearer "
             "abc'\n"},
    {.name = "explain",
     .operands = "METHOD URL",
     .summary = "show which policies, keys and tiers a request meets",
     .options = OPTION_CONFIG | OPTION_POLICY | OPTION_CLIENT | OPTION_HEADER | OPTION_JSON,
     .run = command_explain,
     .help =
         "Needs --config. It answers for /auth or, with --policy, for /auth/POLICY. The client is\n"
         "192.0.2.1 unless --client names another. No store is reached.\n"
         "\n"
         "  ration explain --config shop.ini POST /login --client 2001:db8:9::5\n"
         "  ration explain --config shop.ini GET https://api.example.com/v1/orders \\\n"
         "      --header 'Authorization: Bearer abc'\n"},
    {.name = "replay",
     .operands = "RULE... [LOG...]",
     .summary = "show what a limit would have done to real traffic",
     .options = TRAFFIC_OPTIONS | OPTION_POLICY | OPTION_JSON,
     .run = command_replay,
     .help =
         "Reads access logs, gzip or not and in any order, from files or standard input. It\n"
         "knows those of nginx, Apache, Caddy, Traefik, HAProxy, Envoy, IIS and AWS, also as\n"
         "Docker, Kubernetes and syslog wrap them; others need --format. The client is the key,\n"
         "and the log's time is the clock. With --config and no --policy, every policy applies\n"
         "by its match. No store is touched.\n"
         "\n"
         "  ration replay 10/min /var/log/nginx/access.log*\n"
         "  ration replay 5/15m --match 'POST /login' --trusted-proxies 10.0.0.0/8 access.log\n"
         "  ration replay 1000/h --format '$hostname $msec|$remote_addr|$request' edge.log\n"
         "  ration replay --config shop.ini access.log --json\n"},
    {.name = "suggest",
     .operands = "[LOG...]",
     .summary = "find limits that real traffic would have passed",
     .options = TRAFFIC_OPTIONS | OPTION_POLICY_FILE | OPTION_JSON,
     .run = command_suggest,
     .help =
         "Reads logs as replay does. For a second, a minute, an hour and a day it gives the\n"
         "smallest sliding limit that would have refused nothing for 99%, 99.9% and all of the\n"
         "clients, and names the heaviest clients and networks. With --policy-file it prints a\n"
         "whole file instead, of shadow policies that say whom they would have refused.\n"
         "\n"
         "  ration suggest /var/log/nginx/access.log*\n"
         "  ration suggest --policy-file access.log > ration.ini\n"
         "  ration suggest --match 'POST /login' access.log --json\n"},
    {.name = "check",
     .operands = "FILE",
     .summary = "validate a policy file, and print what it means",
     .options = OPTION_CONFIG | ANSWER_OPTIONS,
     .run = command_check,
     .help = "Defaults are filled in and secrets masked. No store is created or reached. What is\n"
             "allowed, but unlikely to be meant, gets a warning on stderr.\n"
             "\n"
             "  ration check shop.ini\n"},
    {.name = "serve",
     .summary = "answer over HTTP, for proxies and other languages",
     .options = STORE_OPTIONS | OPTION_LISTEN,
     .run = command_serve,
     .help = "Needs --config. Listens on 127.0.0.1:8429 unless told otherwise, and serves\n"
             "/auth and /auth/POLICY for gateways, /v1/take and the other commands for programs,\n"
             "/metrics, /healthz and /readyz. --listen is HOST:PORT or unix:PATH.\n"
             "SIGHUP reloads the policies, and SIGTERM finishes the requests in hand.\n"
             "\n"
             "  ration serve --config shop.ini\n"
             "  curl -i http://127.0.0.1:8429/auth/api\n"},
    {.name = "top",
     .summary = "watch who is busy, and who is refused",
     .options = OPTION_CONFIG | OPTION_LISTEN | OPTION_JSON,
     .run = command_top,
     .help =
         "Shows the store's fill, each policy's rates, and the busiest networks, busiest keys and\n"
         "most refused keys of the last five minutes. By --config it finds the nginx module that\n"
         "applies that file, or else the server and its token. On a terminal it goes on until\n"
         "Ctrl-C; elsewhere, or with --json, it measures for one second and ends.\n"
         "\n"
         "  ration top --config shop.ini\n"},
    {.name = "stats",
     .summary = "show how full a store is, and with whose keys",
     .options = STORE_OPTIONS | OPTION_JSON,
     .run = command_stats,
     .help =
         "In a file's total, a key counts once for each rule that it has state under. Sliding "
         "logs\n"
         "and receipts use log space. With --config it counts each policy's keys, on Redis too.\n"
         "\n"
         "  ration stats\n"
         "  ration stats --config shop.ini --json\n"},
    {.name = "resize",
     .summary = "enlarge a file store while it is in use",
     .options = STORE_OPTIONS | ANSWER_OPTIONS | OPTION_KEYS | OPTION_LOG_SPACE,
     .run = command_resize,
     .help = "A store grows by itself up to its ceiling; this also goes past that. Every process\n"
             "goes on, and no count is lost. A store is never made smaller.\n"
             "\n"
             "  ration resize --keys 2000000\n"
             "  ration resize --config shop.ini --log-space 256M\n"},
    {.name = "verify",
     .summary = "check a file store for damage",
     .options = STORE_OPTIONS | ANSWER_OPTIONS,
     .run = command_verify,
     .help = "Takes go on meanwhile. Exits with 3, and names the first fault, if there is one.\n"
             "\n"
             "  ration verify --store file:/dev/shm/shop.ration\n"},
    {.name = "purge",
     .summary = "release expired keys now",
     .options = STORE_OPTIONS | ANSWER_OPTIONS,
     .run = command_purge,
     .help = "A file makes room as it goes, and Redis expires keys by itself. With --config, this\n"
             "also turns the tokens that release 0.2.0 left in Redis keys' names into digests.\n"
             "\n"
             "  ration purge --store file:/dev/shm/shop.ration\n"},
    {0},
};

const struct command *usage_find(const char *name)
{
    for (const struct command *command = commands; command->name != NULL; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

void usage_print_overview(FILE *out)
{
    fputs(
        "usage: ration COMMAND [OPTION...]\n\n"
        "Rate limits shared by the processes of a machine, or through Redis by many machines.\n\n",
        out);
    for (const struct command *command = commands; command->name != NULL; command++)
        fprintf(out, "  %s %-*s%s\n", command->name, 30 - (int)strlen(command->name),
                command->operands != NULL ? command->operands : "", command->summary);
    fputs("\nRules:\n"
          "  100/min                  a window that opens at the first hit\n"
          "  '10/15m renew'           the same, but each hit moves its close\n"
          "  '100/min counter'        a window with one count, whatever its period\n"
          "  '2/s sliding'            never more than 2 in any second\n"
          "  '50/s bucket burst=100'  100 at once, then 50 a second\n"
          "  '1000/day calendar'      closes at midnight, in UTC or at tz=Europe/Berlin\n"
          "  '90000 tokens/min'       counts a unit, given as --cost tokens=N\n"
          "  '3 concurrent'           3 at a time, each until it is released\n"
          "\nExamples:\n"
          "  ration take alice 5/min && send-mail\n"
          "  xargs -n 1 -P 20 ration run api '5/s sliding' -- curl -sO < urls\n"
          "  ration replay 10/min /var/log/nginx/access.log\n"
          "\nThe store is --store URL, else the policy file's, else $RATION_STORE, else your\n"
          "default file, on disk. Exit status: 0 accepted or done, 1 refused, 2 bad usage or\n"
          "input, 3 the store failed. For more, see ration COMMAND --help and man ration.\n",
          out);
}

void usage_print_help(const struct command *command)
{
    if (command == NULL) {
        usage_print_overview(stdout);
        return;
    }
    printf("ration %s: %s\n\nusage: ration %s [OPTION...]%s%s\n\n", command->name, command->summary,
           command->name, command->operands != NULL ? " " : "",
           command->operands != NULL ? command->operands : "");
    options_print_help(command->options);
    printf("\n%s", command->help);
}
