<?php

declare(strict_types=1);

namespace Ration\Http;

use Composer\InstalledVersions;

/**
 * Names that keep limits apart. Every worker finds the same ones, and so does the next deploy, so they
 * hold no absolute path, no line number and nothing that a client can choose.
 *
 * @internal
 */
final class Place
{
    private const MOST_HELPERS = 8;

    /** The name in the application's composer.json. */
    public static function application(): string
    {
        return self::rootPackage()['name'];
    }

    /**
     * Where the text was written: the outermost call that passed it on to the function that asks.
     *
     * @return array{string, int} a file and a line
     */
    public static function callerWith(string $text): array
    {
        $caller = ['', 0];
        foreach (array_slice(debug_backtrace(0, self::MOST_HELPERS), 1) as $frame) {
            if (!in_array($text, $frame['args'] ?? [], true)) {
                break;
            }
            $caller = isset($frame['file']) ? [$frame['file'], $frame['line']] : $caller;
        }
        return $caller;
    }

    /** The file within the application, the line's text, and how many lines above it read the same. */
    public static function inSource(string $file, int $line): string
    {
        $root = realpath(self::rootPackage()['install_path']) . '/';
        $path = str_starts_with($file, $root) ? substr($file, strlen($root)) : basename($file);
        $lines = is_file($file) ? array_map(trim(...), array_slice(file($file) ?: [], 0, $line)) : [];
        $text = $lines[$line - 1] ?? $line;
        return "$path " . count(array_keys($lines, $text, true)) . ' ' . strtr("$text", "\0", ' ');
    }

    /** @return array{name: string, install_path: string} */
    private static function rootPackage(): array
    {
        return class_exists(InstalledVersions::class)
            ? InstalledVersions::getRootPackage()
            : ['name' => '', 'install_path' => __DIR__];
    }
}
