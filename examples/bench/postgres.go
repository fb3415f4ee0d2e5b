package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// database is a connection to a PostgreSQL server of the benchmark's own.
type database struct {
	*pgx.Conn
	url string
}

// withPostgres starts a server with default settings but for wal_level, and removes it afterwards.
func withPostgres(ctx context.Context, use func(database) error) (err error) {
	// Not the scratch folder, which the server's account may be unable to reach.
	folder, err := os.MkdirTemp("", "tridentctl-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	run, err := postgresRunner(folder)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	port, password := listener.Addr().(*net.TCPAddr).Port, rand.Text()
	if err := errors.Join(listener.Close(), os.WriteFile(filepath.Join(folder, "password"), []byte(password), 0o644)); err != nil {
		return err
	}
	if err := run("initdb", "-D", "data", "-U", "bench", "--pwfile", "password", "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale"); err != nil {
		return err
	}
	if err := run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -c wal_level=logical", port)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, run("pg_ctl", "stop", "-D", "data", "-m", "immediate")) }()

	db := database{url: fmt.Sprintf("postgres://bench:%s@127.0.0.1:%d/postgres", password, port)}
	if db.Conn, err = pgx.Connect(ctx, db.url); err != nil {
		return err
	}
	return errors.Join(use(db), db.Close(ctx))
}

// postgresRunner returns a function that runs the server's programs in a folder. They are
// those on PATH, or else Debian's. They refuse to run as root, so root runs them as nobody.
func postgresRunner(folder string) (func(program string, args ...string) error, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return nil, errors.New("initdb is not on PATH; install PostgreSQL")
	}
	var owner *syscall.Credential
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return nil, err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		if err := os.Chown(folder, uid, gid); err != nil {
			return nil, err
		}
		owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return func(program string, args ...string) error {
		command := exec.Command(filepath.Join(filepath.Dir(found[len(found)-1]), program), args...)
		command.Dir, command.SysProcAttr = folder, &syscall.SysProcAttr{Credential: owner}
		_, err := measure(command)
		return err
	}, nil
}

// execute runs statements one by one, each in its own transaction.
func (db database) execute(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}
