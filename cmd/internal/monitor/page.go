package monitor

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

//go:embed page
var pageFiles embed.FS

// page is one document, so that a browser needs no token to fetch its parts. Its policy
// lets only that style and script act, and lets them reach only this server.
var page = sync.OnceValues(func() (document, policy string) {
	style, script := joinFiles("page/*.css"), joinFiles("page/*.js")
	document = strings.NewReplacer("<style>", "<style>"+style, "</script>", script+"</script>").Replace(joinFiles("page/*.html"))
	return document, fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'", digest(style), digest(script))
})

func joinFiles(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(pageFiles, pattern) // what is embedded can always be read
	for _, name := range names {
		content, _ := pageFiles.ReadFile(name)
		text.WriteString(strings.ReplaceAll(string(content), "\r\n", "\n")) // as a browser does before it hashes
	}
	return text.String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// WritePage answers with the status page. It is the same for every run, and holds no data.
func WritePage(w http.ResponseWriter, status int) {
	document, policy := page()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, document)
}
