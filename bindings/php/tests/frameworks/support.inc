<?php

require __DIR__ . '/../support.inc';
require getenv('RATION_AUTOLOAD');

file_put_contents('site.ini', <<<END
    [server]
    trusted_proxies = 10.0.0.0/8
    [policy login]
    match = POST /login
    limits = 1/h
    [policy api]
    match = api.example.com/*
    key = header:X-Api-Key + query:project
    limits = 1/h
    END);

function show_statuses(string $title, int ...$statuses): void
{
    echo $title, ': ', implode(' ', $statuses), "\n";
}
