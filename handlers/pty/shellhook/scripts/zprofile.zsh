__sidecar_file=.zprofile
eval "$__sidecar_user_file"
