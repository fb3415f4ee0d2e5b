package server

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"tridentctl/executor"
)

const mostPageRows = 1000

func onlyGet(w http.ResponseWriter, r *http.Request, answer http.HandlerFunc) {
	if allow(w, r, http.MethodGet, http.MethodHead) {
		answer(w, r)
	}
}

func (s *routes) health(w http.ResponseWriter, _ *http.Request) {
	if err := s.monitor.Health(); err != nil {
		http.Error(w, "stuck: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

func (s *routes) status(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.monitor.Snapshot())
}

func (s *routes) statePage(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	offset, offsetErr := strconv.Atoi(query.Get("offset"))
	limit, limitErr := strconv.Atoi(query.Get("limit"))
	if offsetErr != nil || limitErr != nil || offset < 0 || limit < 0 || limit > mostPageRows {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("give name, offset, and a limit of at most %d", mostPageRows))
		return
	}
	selection := executor.Selection{SortBy: query.Get("sort"), Descending: query.Get("descending") == "true", Limit: limit}
	page, err := s.monitor.StatePage(r.Context(), query.Get("name"), offset, selection)
	if err != nil {
		refuse(w, queryStatus(err), err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(page)
}
