// usage: go_rate KEYS THREADS
//
// The work of takes.c, on x/time/rate behind a sync.Map. Prints nanoseconds per take.
package main

import (
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const keyLen = 17

var limiters sync.Map

func take(key string) {
	limiter, found := limiters.Load(key)
	if !found {
		limiter, _ = limiters.LoadOrStore(key, rate.NewLimiter(1, 2000000000))
	}
	if !limiter.(*rate.Limiter).Allow() {
		panic("a take was refused")
	}
}

func keyOf(number int) string {
	return fmt.Sprintf("user:%012d", number)
}

func pickKeys(keys int) string {
	count := 1 << 22
	if keys <= 1000 {
		count = 1 << 14
	}
	var picks strings.Builder
	for i := 0; i < count; i++ {
		picks.WriteString(keyOf(rand.Intn(keys)))
	}
	return picks.String()
}

func run(picks string, started time.Time) (takes int64) {
	for at := 0; time.Since(started) < 500*time.Millisecond; takes += 1024 {
		for i := 0; i < 1024; i++ {
			take(picks[at : at+keyLen])
			if at += keyLen; at == len(picks) {
				at = 0
			}
		}
	}
	return takes
}

func main() {
	keys, _ := strconv.Atoi(os.Args[1])
	threads, _ := strconv.Atoi(os.Args[2])
	picks := pickKeys(keys)
	// Three passes move every key into the part of the map that is read without a lock.
	for i := 0; i < 3*keys; i++ {
		take(keyOf(i % keys))
	}
	runtime.GC()

	var takes int64
	var group sync.WaitGroup
	started := time.Now()
	for i := 0; i < threads; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			atomic.AddInt64(&takes, run(picks, started))
		}()
	}
	group.Wait()
	fmt.Printf("%.2f\n", float64(time.Since(started).Nanoseconds())/float64(takes))
}
