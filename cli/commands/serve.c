#include "command.h"

#ifdef RATION_SERVER
#include "server/serve.h"
#endif

static int serve(struct session *session)
{
    const char *path = session_option(session, OPTION_CONFIG);
    if (path == NULL)
        return report_bad_input("serve needs its policies: ration serve --config FILE");
#ifdef RATION_SERVER
    ration_error error;
    return report_status(serve_run(path, session_option(session, OPTION_LISTEN),
                                   session_option(session, OPTION_STORE), &error),
                         &error);
#else
    return report_bad_input("this command was built without the server (RATION_SERVER=OFF)");
#endif
}

const struct command serve_command = {
    .name = "serve",
    .summary = "answer over HTTP, for proxies and other languages",
    .help = "Needs --config. Listens on 127.0.0.1:8429 unless told otherwise, and serves\n"
            "/auth and /auth/POLICY for gateways, /v1/take and the other commands for programs,\n"
            "/metrics, /healthz and /readyz. --listen is HOST:PORT or unix:PATH.\n"
            "SIGHUP reloads the policies, and SIGTERM finishes the requests in hand.\n"
            "\n"
            "  ration serve --config shop.ini\n"
            "  curl -i http://127.0.0.1:8429/auth/api\n",
    .options = STORE_OPTIONS | OPTION_BIT(OPTION_LISTEN),
    .run = serve,
};
