--TEST--
Policies come from a file, and an edit is noticed
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\Limiter;

function deploy(string $login): void
{
    file_put_contents('new.ini', <<<END
        [store]
        url = memory:
        [policy login]
        limits = $login
        [policy api]
        limits = 3/h, 5/day
        [policy trial]
        limits = 1/h
        shadow = true
        [policy paced]
        limits = 1/50ms sliding
        wait = 1h
        END);
    rename('new.ini', 'policies.ini');
}

deploy('1/h');
$limiter = Limiter::fromPolicyFile(path: 'policies.ini');
print_r($limiter);
$login = $limiter->policy(name: 'Login', key: 'alice');
show($login->take());
show($login->take());
show($limiter->take('alice', 1, 3600));
show(Limiter::fromPolicyFile('policies.ini', store: 'other?keys=10')->policy('login', 'alice')->take());
echo json_encode(array_column($limiter->policy('api', 'alice')->take()->limits, 'remaining')), "\n";

echo "shadow\n";
show($limiter->policy('trial', 'alice')->take(), 'shadowRefused');
show($limiter->policy('trial', 'alice')->take(), 'shadowRefused');

echo "its own wait\n";
var_dump(array_sum(array_map(fn() => (int) $limiter->policy('paced', 'k')->take()->accepted, [1, 2, 3])));

echo "edited\n";
unset($limiter);
deploy('2/h');
show(Limiter::fromPolicyFile('policies.ini')->policy('login', 'alice')->take(), 'used', 'limit');
file_put_contents('policies.ini', str_replace('2/h', '30/h', file_get_contents('policies.ini')));
show(Limiter::fromPolicyFile('policies.ini')->policy('login', 'alice')->take(), 'used', 'limit');
show($login->peek(), 'used', 'limit');
$login->clear();
show($login->peek());
var_dump(kept_open('Policy files'));

echo "mistakes\n";
show_thrown(fn() => Limiter::fromPolicyFile('policies.ini')->policy('logon', 'alice'));
deploy('5/month');
show_thrown(fn() => Limiter::fromPolicyFile('policies.ini'));
show_thrown(fn() => Limiter::fromPolicyFile('missing.ini'));
show_thrown(fn() => Limiter::fromPolicyFile(''));
deploy('1/h');
mkdir('site');
ini_set('open_basedir', "$scratch/site");
show_thrown(fn() => Limiter::fromPolicyFile('policies.ini'));
--EXPECTF--
Ration\Limiter Object
(
    [store] => memory:
)
accepted used=1
refused used=1
accepted used=1
accepted used=1
[2,4]
shadow
accepted shadowRefused=false
accepted shadowRefused=true
its own wait
int(3)
edited
accepted used=2 limit=2
accepted used=3 limit=30
refused used=3 limit=1
accepted used=0
int(1)
mistakes
InvalidArgumentException: %slogon%s
InvalidArgumentException: %spolicies.ini:4: %s
InvalidArgumentException: %smissing.ini%s
InvalidArgumentException: $path is empty or too long
InvalidArgumentException: the policy file is outside open_basedir
