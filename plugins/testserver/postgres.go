//go:build integration

package testserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Password is what the servers ask for. No output may show it.
const Password = "sesame-0pens-it"

// Postgres is a PostgreSQL server whose superuser is `trident`.
type Postgres struct {
	Port int

	t        testing.TB
	programs string
	folder   string
	owner    *syscall.Credential
	process  *Process
}

// StartPostgres starts the PostgreSQL that is on PATH, or else Debian's.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	// Not t.TempDir, whose parent no other user may enter.
	folder, err := os.MkdirTemp("", "tridentctl-postgres-")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(folder)) })
	p := &Postgres{Port: FreePort(t), t: t, programs: postgresPrograms(t), folder: folder}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		p.owner = nobody(t)
		Must(t, os.Chown(folder, int(p.owner.Uid), int(p.owner.Gid)))
	}
	Must(t, os.WriteFile(filepath.Join(folder, "password"), []byte(Password), 0o644))
	initialise := p.run("initdb", "-D", "data", "-U", "trident", "--pwfile", "password", "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--no-locale", "--no-sync")
	if err := initialise.Wait(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, initialise.Output())
	}
	// In the file that ALTER SYSTEM writes, so that a test can change it.
	settings, err := os.OpenFile(filepath.Join(folder, "data", "postgresql.auto.conf"), os.O_WRONLY|os.O_APPEND, 0)
	Must(t, err)
	_, err = settings.WriteString("wal_level = logical\n")
	Must(t, errors.Join(err, settings.Close()))
	p.Start()
	return p
}

func postgresPrograms(t testing.TB) string {
	t.Helper()
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		t.Fatal("initdb is not on PATH; install PostgreSQL")
	}
	return filepath.Dir(debian[len(debian)-1])
}

func nobody(t testing.TB) *syscall.Credential {
	t.Helper()
	account, err := user.Lookup("nobody")
	Must(t, err)
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (p *Postgres) run(program string, args ...string) *Process {
	p.t.Helper()
	command := exec.Command(filepath.Join(p.programs, program), args...)
	command.Dir, command.SysProcAttr = p.folder, &syscall.SysProcAttr{Credential: p.owner}
	return Start(p.t, command)
}

// URL returns the address of a database, with the password. One is called postgres.
func (p *Postgres) URL(database string) string {
	return fmt.Sprintf("postgres://trident:%s@127.0.0.1:%d/%s", Password, p.Port, database)
}

// Log returns what the server has logged since it last started.
func (p *Postgres) Log() string { return p.process.Output() }

// Start starts the server again after Stop or Crash, and waits until it is ready.
func (p *Postgres) Start() {
	p.t.Helper()
	// Only processes crash here, not the machine, so nothing needs syncing.
	p.process = p.run("postgres", "-D", "data", "-p", strconv.Itoa(p.Port), "-h", "127.0.0.1", "-k", "", "-F")
	p.t.Cleanup(p.Crash) // unlike a kill, this frees the shared memory
	p.process.AwaitOutput("ready to accept connections")
}

// Stop shuts the server down, and tells its clients.
func (p *Postgres) Stop() { Must(p.t, p.process.Stop(syscall.SIGINT)) }

// Restart is Stop and then Start.
func (p *Postgres) Restart() {
	p.Stop()
	p.Start()
}

// Crash ends the server at once, so that it has to recover.
func (p *Postgres) Crash() { _ = p.process.Stop(syscall.SIGQUIT) }
