package daemon

import (
	"context"
	"errors"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/fsnotify/fsnotify"

	"dosd/client"
)

// removalSettle lets an `rm -r` of the state directory finish before we react to its first step.
const removalSettle = 200 * time.Millisecond

// watchFiles keeps there from being two referees, or none, when someone removes
// our files: it binds a deleted socket again, and leaves if the store is gone or
// the socket has become another daemon's.
func (d *daemon) watchFiles(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
	}
	for ours, _ := d.listener.ownsFile(); ours && err == nil; ours, _ = d.listener.ownsFile() {
		if err = watcher.Add(d.info.Socket); err != nil {
			break
		}
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Events:
		case err = <-watcher.Errors:
		}
		time.Sleep(removalSettle)
		if err := d.Store.InPlace(); err != nil {
			return err
		}
		switch ours, exists := d.listener.ownsFile(); {
		case !exists:
			d.Log.Warn("the socket was removed; binding it again")
			_ = watcher.Remove(d.info.Socket) // the watch may have gone with the file
			if err := d.listener.bind(); err != nil {
				return err
			}
		case !ours:
			d.stop(errors.New("its socket was taken over"))
		}
	}
	if err != nil {
		d.Log.Warn("the socket is not watched, so its removal would go unnoticed", "error", err)
	}
	<-ctx.Done()
	return nil
}

// sweep expires old records at the start, and a few times in each retention period or day.
func (d *daemon) sweep(ctx context.Context) error {
	return repeat(ctx, min(6*time.Hour, max(time.Second, d.retention/4)), func() {
		if err := errors.Join(d.Sweep(ctx), d.lab.Expire(ctx)); err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot expire old records", "error", err)
		}
	})
}

// feedWatchdog tells systemd that we are well for as long as the referee answers.
func (d *daemon) feedWatchdog(ctx context.Context) error {
	limit, err := systemd.SdWatchdogEnabled(false)
	if err != nil || limit == 0 || !d.info.Managed {
		<-ctx.Done()
		return err
	}
	return repeat(ctx, limit/2, func() {
		d.Describe(&client.DaemonInfo{})
		d.notify(systemd.SdNotifyWatchdog)
	})
}

func repeat(ctx context.Context, interval time.Duration, do func()) error {
	for {
		do()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}

func (d *daemon) notify(state string) {
	if !d.info.Managed {
		return
	}
	if _, err := systemd.SdNotify(false, state); err != nil {
		d.Log.Warn("cannot notify systemd", "error", err)
	}
}
