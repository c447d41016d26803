--TEST--
The limiter serves wherever Symfony takes one of its own
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require 'Symfony/Component/RateLimiter/autoload.php';
require 'Symfony/Component/Security/Http/autoload.php';

use Ration\Symfony\Limiter;
use Symfony\Component\HttpFoundation\RateLimiter\AbstractRequestRateLimiter;
use Symfony\Component\HttpFoundation\{Request, RequestStack};
use Symfony\Component\RateLimiter\{CompoundLimiter, RateLimit};
use Symfony\Component\Security\Http\Authenticator\HttpBasicAuthenticator;
use Symfony\Component\Security\Http\Authenticator\Passport\{Badge\UserBadge, SelfValidatingPassport};
use Symfony\Component\Security\Http\Event\CheckPassportEvent;
use Symfony\Component\Security\Http\EventListener\LoginThrottlingListener;

$hours = fn(float $seconds) => abs(round($seconds / 3600));
$describe = fn(RateLimit $limit) => printf(
    "%s, %d of %d left, retry in %d h\n",
    $limit->isAccepted() ? 'accepted' : 'refused',
    $limit->getRemainingTokens(),
    $limit->getLimit(),
    $hours($limit->getRetryAfter()->getTimestamp() - time()),
);
$clock = new Clock();
$ration = new Ration\Limiter(clock: $clock);

$limiter = new Limiter($ration->limit('k', '3/day'));
array_map(fn($tokens) => $describe($limiter->consume($tokens)), [0, 2, 2, 1]);
show_thrown(fn() => $limiter->consume()->ensureAccepted());
show_thrown(fn() => $limiter->reserve(4));
$limiter->reset();
$describe((new CompoundLimiter([$limiter, new Limiter($ration->limit('all', '2/h'))]))->consume());

echo "no tokens\n";
$original = new Symfony\Component\RateLimiter\RateLimiterFactory(
    ['id' => 'k', 'policy' => 'fixed_window', 'limit' => 2, 'interval' => '1 hour'],
    new Symfony\Component\RateLimiter\Storage\InMemoryStorage(),
);
foreach ([$original->create(), new Limiter($ration->limit('none', '2/h'))] as $limiter) {
    foreach ([0, 1, 1] as $tokens) {
        $limiter->consume($tokens);
        $reservation = $limiter->reserve(0, maxTime: 0);
        foreach ([$limiter->consume(0), $reservation->getRateLimit()] as $limit) {
            echo json_encode([$limit->isAccepted(), $limit->getRemainingTokens()]), ' ';
        }
        echo ceil($reservation->getWaitDuration()), ', ';
    }
    echo "end\n";
}

echo "a bucket books\n";
$limiter = new Limiter($ration->limit('paced', '1/h bucket'));
echo json_encode(array_map(fn() => $hours($limiter->reserve()->getWaitDuration()), [1, 2, 3])), "\n";
$describe(show_thrown(fn() => $limiter->reserve(maxTime: 7200))->getRateLimit());
$describe($limiter->reserve(maxTime: 10800)->getRateLimit());

echo "a window sleeps\n";
$limiter = new Limiter($ration->limit('window', '1/h'));
echo json_encode(array_map(fn() => $hours($limiter->reserve()->getWaitDuration()), [1, 2, 3])), "\n";
echo $clock->time->format('H:i'), "\n";
show_thrown(fn() => $limiter->reserve(maxTime: 60));

echo "login throttling\n";
$requests = new RequestStack();
$requests->push(Request::create('/login'));
$events = new Symfony\Component\EventDispatcher\EventDispatcher();
$byUser = new class ($ration) extends AbstractRequestRateLimiter {
    public function __construct(private Ration\Limiter $ration)
    {
    }

    protected function getLimiters(Request $request): array
    {
        $user = $request->attributes->get('_security.last_username');
        return [new Limiter($this->ration->limit("login:$user", '1/h'))];
    }
};
$events->addSubscriber(new LoginThrottlingListener($requests, $byUser));
$authenticator = new HttpBasicAuthenticator('site', new Symfony\Component\Security\Core\User\InMemoryUserProvider());
foreach (['alice', 'alice', 'bob'] as $user) {
    $passport = new SelfValidatingPassport(new UserBadge($user));
    show_thrown(fn() => $events->dispatch(new CheckPassportEvent($authenticator, $passport)));
}
--EXPECTF--
accepted, 3 of 3 left, retry in 0 h
accepted, 1 of 3 left, retry in 0 h
refused, 1 of 3 left, retry in 24 h
accepted, 0 of 3 left, retry in 24 h
Symfony\Component\RateLimiter\Exception\RateLimitExceededException: %s
InvalidArgumentException: a cost of 4 can never fit %s
accepted, 1 of 2 left, retry in 0 h
no tokens
[true,2] [true,2] 0, [true,1] [true,1] 0, [true,0] [true,0] 0, end
[true,2] [true,2] 0, [true,1] [true,1] 0, [true,0] [true,0] 0, end
a bucket books
[0,1,2]
Symfony\Component\RateLimiter\Exception\MaxWaitDurationExceededException: the next turn is 10800 s away, which is too long to wait
refused, 0 of 1 left, retry in 3 h
refused, 0 of 1 left, retry in 3 h
a window sleeps
[0,0,0]
02:00
Symfony\Component\RateLimiter\Exception\MaxWaitDurationExceededException: %s
login throttling
nothing was thrown
Symfony\Component\Security\Core\Exception\TooManyLoginAttemptsAuthenticationException:%S
nothing was thrown
