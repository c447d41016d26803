target_sources(ration_objects PRIVATE
    address.c config.c format.c lines.c network.c sections.c settings.c store_url.c)
