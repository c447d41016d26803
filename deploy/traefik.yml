# A site behind `ration serve`: dynamic configuration for Traefik's file provider.
#
#     traefik --entryPoints.web.address=:8080 --providers.file.filename=traefik.yml

http:
  routers:
    site:
      rule: PathPrefix(`/`)
      middlewares: [ration]
      service: application

  middlewares:
    ration:
      forwardAuth:
        address: http://127.0.0.1:8429/auth/site
        # Only these reach ration, besides X-Forwarded-*. List each header that is a policy's key.
        authRequestHeaders: [X-Api-Key]

  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
