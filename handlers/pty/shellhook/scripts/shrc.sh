ENV=${__sidecar_env-}
unset __sidecar_env
if [ -n '@LOGIN@' ]; then
	[ -r /etc/profile ] && . /etc/profile
	[ -r "$HOME/.profile" ] && . "$HOME/.profile"
fi
[ -r "$ENV" ] && . "$ENV"
