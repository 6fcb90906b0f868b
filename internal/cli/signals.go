package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruptibly runs work that has children or temporary files. A signal ends its
// context; once it has cleaned up, heddle dies of that signal, as make and shells expect.
func interruptibly(ctx context.Context, work func(context.Context) error) error {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = work(ctx)
	}()

	select {
	case <-done:
		return err
	case received := <-signals:
		cancel()
		<-done
		signal.Reset(received)
		number := received.(syscall.Signal)
		if syscall.Kill(os.Getpid(), number) == nil {
			time.Sleep(time.Second) // another thread may be the one to receive it
		}
		return status(128 + int(number))
	}
}
