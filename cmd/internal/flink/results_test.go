package flink

import (
	"context"
	"strings"
	"testing"

	"tridentctl/cmd/internal/results"
)

// tables records what is done to a job's tables.
type tables struct {
	owner            string
	replaced, locked bool
}

func (r *tables) Lock(context.Context) (func(), error) {
	r.locked = true
	return func() { r.locked = false }, nil
}

func (r *tables) Owner(context.Context) (string, error) { return r.owner, nil }

func (r *tables) Replace(ctx context.Context, owner string) error {
	r.replaced = true
	return r.Label(ctx, owner)
}

func (r *tables) Label(_ context.Context, owner string) error {
	if !r.locked {
		panic("the tables are not locked")
	}
	r.owner = owner
	return nil
}

func TestTablesHoldTheRowsOfOneRun(t *testing.T) {
	first := jobID(job.Script(), 0)
	started, starting := first, results.Starting+first
	with := func(state string) *mock {
		return &mock{jobs: []listedJob{{first, job.Name, state}}, checkpoint: "file:/c"}
	}
	for name, c := range map[string]struct {
		cluster           *mock
		before, after     string
		again             bool
		replaces, resumes bool
		error             string
	}{
		"new":                        {cluster: &mock{}, after: started, replaces: true},
		"after another version":      {cluster: &mock{}, before: "other", after: started, replaces: true},
		"beside another version":     {cluster: &mock{jobs: []listedJob{{"1", job.Name, "RUNNING"}}}, before: "other", after: "other", error: "another version"},
		"refused by the cluster":     {cluster: &mock{refuses: "EXECUTE"}, before: "other", after: starting, replaces: true, error: "submitting"},
		"running":                    {cluster: with("RUNNING"), before: started, after: started},
		"running, yet unconfirmed":   {cluster: with("RUNNING"), before: starting, after: started},
		"finished":                   {cluster: with(finished), before: started, after: started},
		"finished, since replaced":   {cluster: with(finished), before: "other", after: "other", error: "no longer hold"},
		"finished, since emptied":    {cluster: with(finished), before: results.Starting + "x", after: results.Starting + "x", error: "no longer hold"},
		"finished, again":            {cluster: with(finished), again: true, before: started, after: started, replaces: true},
		"failed, again":              {cluster: with(failed), again: true, before: started, after: started, resumes: true},
		"failed unconfirmed, again":  {cluster: with(failed), again: true, before: starting, after: started, resumes: true},
		"failed and replaced, again": {cluster: with(failed), again: true, before: "other", after: started, replaces: true},
		"forgotten":                  {cluster: &mock{forgotten: []string{first}}, before: started, after: started, error: "has already run"},
		"forgotten, again":           {cluster: &mock{forgotten: []string{first}}, again: true, before: started, after: started, replaces: true},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := connect(t, c.cluster)
			database := &tables{owner: c.before}
			client.Results = database
			if _, err := client.Submit(t.Context(), job, c.again); (err == nil) != (c.error == "") || err != nil && !strings.Contains(err.Error(), c.error) {
				t.Errorf("got %v, want %q", err, c.error)
			}
			if want := (tables{owner: c.after, replaced: c.replaces}); *database != want {
				t.Errorf("the tables are %+v, want %+v", *database, want)
			}
			if from := c.cluster.settings[recoveryPath]; (from != "") != c.resumes {
				t.Errorf("it went on from %q", from)
			}
		})
	}
}

func TestARestartCastsDoubtOnWithdrawnRows(t *testing.T) {
	for _, c := range []struct {
		states            string
		flawless, doubted bool
	}{
		{"RUNNING FINISHED", true, false},
		{"RUNNING RESTARTING FINISHED", true, true},
		{"FINISHED", false, true},
	} {
		client, _ := connect(t, &mock{states: strings.Fields(c.states), flawless: c.flawless})
		client.withdraws = true
		if err := client.Follow(t.Context(), "j"); (err != nil) != c.doubted || err != nil && !strings.Contains(err.Error(), staleRows) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
