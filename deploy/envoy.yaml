# A site behind `ration serve`: envoy -c envoy.yaml

static_resources:
  listeners:
    - address:
        socket_address: {address: 0.0.0.0, port_value: 8080}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: site
                # This appends the visitor's address to X-Forwarded-For. Behind a load balancer, name
                # that in ration's trusted_proxies.
                use_remote_address: true

                # For access_log in ration.ini. Start Envoy with --file-flush-interval-msec 200: by
                # default it holds lines back for ten seconds.
                access_log:
                  - name: envoy.access_loggers.file
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog
                      path: /var/log/envoy/access.log

                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      # All of them, since a policy may count by any header or cookie.
                      allowed_headers:
                        patterns:
                          - safe_regex: {regex: ".*"}
                      # While ration does not answer, visitors get a 503. To fail open, and serve
                      # them unlimited, make this true.
                      failure_mode_allow: false
                      status_on_error: {code: ServiceUnavailable}
                      http_service:
                        server_uri:
                          uri: http://127.0.0.1:8429
                          cluster: ration
                          timeout: 2s # longer than any policy's wait
                        path_prefix: /envoy
                        # A refusal reaches the visitor whole. This adds the fields to accepted
                        # requests too.
                        authorization_response:
                          allowed_client_headers_on_success:
                            patterns:
                              - prefix: ratelimit
                              - prefix: x-ratelimit
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

                route_config:
                  virtual_hosts:
                    - name: site
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          route: {cluster: site}

  clusters:
    - name: ration
      connect_timeout: 1s
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options:
            idle_timeout: 60s # shorter than ration's
          explicit_http_config:
            http_protocol_options: {}
      load_assignment:
        cluster_name: ration
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8429}

    - name: site
      connect_timeout: 1s
      load_assignment:
        cluster_name: site
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 3000}
