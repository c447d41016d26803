--TEST--
A rule's count belongs to its place in its application, and outlasts a deploy
--EXTENSIONS--
ration
psr
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/psr15.inc';

function deploy(string $package, string $directory, string ...$lines): void
{
    mkdir($directory);
    file_put_contents("$directory/routes.php", implode("\n", ['<?php use Ration\Http\Gate;', ...$lines]));
    $root = ['name' => $package, 'install_path' => $directory];
    Composer\InstalledVersions::reload(['root' => $root, 'versions' => []]);
    (new ReflectionProperty(Composer\InstalledVersions::class, 'canGetVendors'))->setValue(null, false);
    require "$directory/routes.php";

    $factory = new Nyholm\Psr7\Factory\Psr17Factory();
    $status = fn($gate) => dispatch(
        $factory->createServerRequest('GET', '/'),
        [new Ration\Psr15\RateLimit($gate, $factory)],
        fn() => $factory->createResponse(),
    )->getStatusCode();
    show_statuses($directory, ...array_values(array_map($status, $gates)));
}

$search = '$gates["search"] = Gate::forRule("1/h");';
$same = '$gates[] = Gate::forRule("1/h");';
$joined = '$gates[] = Gate::forRule("1/h", policy: "both");';
deploy('acme/shop', 'release-1', $search, $same, $same, $joined, $joined);
deploy('acme/shop', 'release-2', '$gates["new"] = Gate::forRule("1/h");', "  $search", $same, $same);
deploy('acme/blog', 'blog', $search);
--EXPECTF--
release-1: 200 200 200 200 429
release-2: 200 429 429 429
blog: 200
