package ssh

import "dsh-shell-sidecar/handlers/ssh/openssh"

// Destination holds the arguments that say where to connect.
type Destination struct {
	Host    string           `json:"host" required:"true" doc:"[user@]host or ssh config alias"`
	Port    int              `json:"port,omitempty" min:"1" max:"65535" doc:"ssh -p"`
	Jump    string           `json:"jump,omitempty" doc:"ssh -J: hop1,hop2"`
	Options []openssh.Option `json:"options,omitempty" doc:"ssh -o: \"Key=value\" or {key,value}"`
}

// Target converts the arguments. The caller validates the result.
func (d Destination) Target() openssh.Target {
	return openssh.Target{Host: d.Host, Jump: d.Jump, Port: d.Port, Options: d.Options}
}

// Transport reports how a session or workspace really reaches its host.
type Transport struct {
	Shape               string `json:"shape" enum:"per-session-connection,control-master"`
	ControlMasterUsable bool   `json:"controlMasterUsable"`
}

// TransportOf describes a shared or a separate connection.
func TransportOf(shared bool) Transport {
	if shared {
		return Transport{"control-master", true}
	}
	return Transport{"per-session-connection", openssh.CanShare()}
}
