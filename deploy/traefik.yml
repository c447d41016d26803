# A site behind `ration serve`: dynamic configuration for Traefik's file provider. Give your
# copy another name, since Traefik takes a traefik.yml for its static configuration.
#
#     traefik --providers.file.filename=site.yml \
#         --accessLog.filePath=/var/log/traefik/access.log \
#         --entryPoints.web.address=:8080 \
#         --entryPoints.web.http.maxHeaderBytes=32768 \
#         --entryPoints.ration.address=127.0.0.1:8430 \
#         --entryPoints.ration.forwardedHeaders.trustedIPs=127.0.0.1
#
# Behind a load balancer, name it in ration's trusted_proxies and with one more option:
#
#         --entryPoints.web.forwardedHeaders.trustedIPs=10.0.0.0/24

http:
  routers:
    site:
      entryPoints: [web]
      rule: PathPrefix(`/`)
      middlewares: [own-route, ration]
      service: application

    # forwardAuth has no timeout to set and cannot fail open, so it asks through this router.
    ration:
      entryPoints: [ration]
      rule: Path(`/auth`)
      service: ration
      observability: {accessLogs: false}
      # While ration does not answer, visitors get a 502 or 504. To fail open, and serve them unlimited:
      # middlewares: [fail-open]

  middlewares:
    # A load balancer passes on whatever a visitor puts in these, and Traefik would believe it.
    own-route:
      headers:
        customRequestHeaders:
          X-Forwarded-Method: ""
          X-Forwarded-Host: ""
          X-Forwarded-Uri: ""

    ration:
      forwardAuth:
        address: http://127.0.0.1:8430/auth
        trustForwardHeader: true

    fail-open:
      errors:
        status: ["502", "504"]
        statusRewrites: {"502": 200, "504": 200}
        service: noop@internal

  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000

    ration:
      loadBalancer:
        serversTransport: ration
        servers:
          - url: http://127.0.0.1:8429

  serversTransports:
    ration:
      forwardingTimeouts:
        dialTimeout: 1s
        responseHeaderTimeout: 2s # longer than any policy's wait
        idleConnTimeout: 60s # shorter than ration's idle_timeout
