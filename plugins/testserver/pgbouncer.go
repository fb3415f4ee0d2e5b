//go:build integration

package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// StartPgBouncer puts PgBouncer, in transaction mode, before the server, and returns its
// port. Each setting is a line of its configuration. The files that they name are in the
// server's folder.
func (p *Postgres) StartPgBouncer(files map[string]string, settings ...string) int {
	p.t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian has it, off most users' PATH
	}
	port := FreePort(p.t)
	configuration := fmt.Sprintf("[databases]\n* = host=127.0.0.1 port=%d\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
		"unix_socket_dir =\npool_mode = transaction\nauth_type = scram-sha-256\nauth_file = users\n", p.Port, port)
	for _, setting := range settings {
		configuration += setting + "\n"
	}
	write := func(name, text string) { Must(p.t, os.WriteFile(filepath.Join(p.folder, name), []byte(text), 0o644)) }
	write("pgbouncer.ini", configuration)
	write("users", fmt.Sprintf("%q %q\n", "trident", Password))
	for name, text := range files {
		write(name, text)
	}
	command := exec.Command(program, "pgbouncer.ini")
	command.Dir, command.SysProcAttr = p.folder, &syscall.SysProcAttr{Credential: p.owner}
	Start(p.t, command).AwaitOutput("process up")
	return port
}
