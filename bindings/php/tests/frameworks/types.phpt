--TEST--
Every parameter, property and return of the package has a type
--EXTENSIONS--
ration
psr
--FILE--
<?php
require __DIR__ . '/support.inc';
require 'Symfony/Component/RateLimiter/autoload.php';

$source = dirname((new ReflectionClass(Ration\Http\Gate::class))->getFileName(), 2);
foreach (glob("$source/*/*.php") as $file) {
    $class = new ReflectionClass('Ration' . strtr(substr($file, strlen($source), -4), '/', '\\'));
    $untyped = array_filter($class->getProperties(), fn($property) => !$property->hasType());
    foreach ($class->getMethods() as $method) {
        array_push($untyped, ...array_filter($method->getParameters(), fn($parameter) => !$parameter->hasType()));
        if (!$method->hasReturnType() && !$method->isConstructor()) {
            $untyped[] = $method;
        }
    }
    echo $class->name, ' ', json_encode(array_column($untyped, 'name')), "\n";
}
--EXPECTF--
Ration\Http\Gate []
Ration\Http\Place []
Ration\Http\Verdict []
Ration\Http\Visit []
Ration\Laravel\Checks []
Ration\Laravel\RateLimit []
Ration\Psr15\RateLimit []
Ration\Symfony\Limiter []
