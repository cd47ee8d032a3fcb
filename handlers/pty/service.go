package pty

import (
	"cmp"
	"context"
	"strings"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/pty/session"
)

// service is ctx.pty. It checks ownership but not policy: the calling plugin authorises.
func (r *Registry) service() handlers.Service {
	return handlers.Service{Name: "pty", Members: []handlers.Member{
		{Name: "open", Params: []string{"owner", "options", "signal"}, Run: handlers.Handle(r.serveOpen)},
		{Name: "send", Params: []string{"owner", "id", "options"}, OrderBy: "id", IsSecret: r.answersSecret, Run: handlers.Handle(r.serveSend)},
		{Name: "tail", Params: []string{"owner", "id", "limit", "view"}, Run: handlers.Handle(r.serveTail)},
		{Name: "close", Params: []string{"owner", "id"}, Run: handlers.Handle(r.serveClose)},
		{Name: "list", Params: []string{"owner"}, Run: handlers.Handle(r.serveList)},
		{Name: "active", Params: []string{"owner"}, Run: handlers.Handle(r.serveActive)},
		{Name: "modeOf", Params: []string{"owner", "id"}, Run: handlers.Handle(r.serveModeOf)},
		{Name: "signal", Params: []string{"owner", "id", "signal"}, Run: handlers.Handle(r.serveSignal)},
		{Name: "dispose", Params: []string{}, Run: handlers.Handle(r.serveDispose)},
	}}
}

type serviceOpenArgs struct {
	Options struct {
		Command            string
		Cwd                string
		Env                map[string]string
		IdleTimeoutMs      int
		AutoClose          bool
		DeadlineMs         *int
		Shell              bool
		Marker             any
		WaitForFirstOutput bool
		AuthorizedMode     handlers.Mode
	}
}

func (r *Registry) serveOpen(ctx context.Context, call *handlers.Call, args serviceOpenArgs) (result openResult, err error) {
	options := args.Options
	if strings.TrimSpace(options.Command) == "" || options.IdleTimeoutMs < 0 || *cmp.Or(options.DeadlineMs, new(0)) < 0 {
		return result, handlers.Errorf(handlers.CodeInvalidArgs, "open needs a command, and times that are not negative")
	}
	spec, err := specFor(options.Command, nil)
	if err != nil {
		return result, err
	}
	spec.Shell, spec.NoHooks, spec.IdleTimeout = options.Shell, options.Marker == false, milliseconds(options.IdleTimeoutMs)
	spec.Mode = cmp.Or(options.AuthorizedMode, call.Policy.Mode)
	if spec.Env, err = Environ(call, options.Env); err != nil {
		return result, err
	}
	if spec.Dir, err = ResolveDir(call, options.Cwd); err != nil {
		return result, err
	}
	run := runOptions{autoClose: options.AutoClose, deadlineMs: options.DeadlineMs}
	if options.WaitForFirstOutput {
		run.wait.pattern, _ = compile("", `\S`) // valid
	}
	return r.run(ctx, call, spec, run)
}

type serviceSendArgs struct {
	ID      string
	Options sendArgs
}

func (r *Registry) serveSend(ctx context.Context, call *handlers.Call, args serviceSendArgs) (*Sent, error) {
	t, err := r.own(call, args.ID, CodeNoSession)
	if err != nil {
		return nil, err
	}
	args.Options.RunInBackground = false
	result, err := t.send(ctx, call, args.Options)
	return result.Sent, err
}

type serviceTailArgs struct {
	ID    string
	Limit *int
	View  string
}

func (r *Registry) serveTail(ctx context.Context, call *handlers.Call, args serviceTailArgs) (tailResult, error) {
	limit := *cmp.Or(args.Limit, new(r.config.Get().TailLimit))
	if view := cmp.Or(args.View, "filtered"); limit < 1 || view != "filtered" && view != "raw" {
		return tailResult{}, handlers.Errorf(handlers.CodeInvalidArgs, "limit must be at least 1, and view filtered or raw")
	}
	return r.tailTool(ctx, call, tailArgs{ID: args.ID, Limit: limit, View: args.View})
}

func (r *Registry) serveClose(ctx context.Context, call *handlers.Call, args idArgs) (bool, error) {
	result, err := r.closeTool(ctx, call, args)
	return result.Closed, err
}

func (r *Registry) serveList(ctx context.Context, call *handlers.Call, args struct{}) ([]listed, error) {
	result, err := r.listTool(ctx, call, args)
	return result.Sessions, err
}

// serveActive lists the ids of the terminals whose program still runs.
func (r *Registry) serveActive(_ context.Context, call *handlers.Call, _ struct{}) ([]string, error) {
	ids := []string{}
	for _, t := range r.OwnedBy(call.Owner) {
		if t.State() != session.Exited {
			ids = append(ids, t.ID)
		}
	}
	return ids, call.RequireOwner()
}

// serveModeOf gives no mode for a terminal that is not the owner's.
func (r *Registry) serveModeOf(_ context.Context, call *handlers.Call, args idArgs) (mode *handlers.Mode, _ error) {
	if t := r.Lookup(args.ID); t != nil && t.Owner == call.Owner {
		mode = &t.Mode
	}
	return mode, call.RequireOwner()
}

func (r *Registry) serveSignal(_ context.Context, call *handlers.Call, args signalArgs) (signalResult, error) {
	_, result, err := r.signal(call, args)
	return result, err
}

func (r *Registry) serveDispose(context.Context, *handlers.Call, struct{}) (nothing any, _ error) {
	r.closeEverything()
	return nothing, nil
}
