ENV=${__sidecar_env-}
unset __sidecar_env
if [ -n '@LOGIN@' ]; then
	[ -r /etc/profile ] && . /etc/profile
	[ -r "$HOME/.profile" ] && . "$HOME/.profile"
fi
[ -r "$ENV" ] && . "$ENV"
__sidecar_settle
case $- in *H*) set +H ;; esac
# An exported $_ would hold the whole of the last script.
unset PS1 PS2 PROMPT_COMMAND _
# These two have line editors that must be told what takes no room.
__sidecar_open= __sidecar_close=
case ${BASH_VERSION:+bash}$(readlink /proc/$$/exe 2>/dev/null) in bash* | *busybox*) __sidecar_open='\[' __sidecar_close='\]' ;; esac
PS1=$(printf '%s\033]133;D;@NONCE@;$((__sidecar_seq += 1));$?;$PWD\007\033]133;A;@NONCE@;$((1))\007%s$ %s\033]133;B;@NONCE@;sh\007%s' \
	"$__sidecar_open" "$__sidecar_close" "$__sidecar_open" "$__sidecar_close")
PS2=$(printf '\033]133;A;@NONCE@;$((1))\007> \033]133;Q;@NONCE@;$((1))\007')
[ -z "$__sidecar_open" ] || PS2="$__sidecar_open$PS2$__sidecar_close"
