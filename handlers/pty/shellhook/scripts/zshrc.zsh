__sidecar_file=.zshrc
eval "$__sidecar_user_file"
ZDOTDIR=$__sidecar_zdotdir
[[ $ZDOTDIR == "$HOME" ]] && unset ZDOTDIR
__sidecar_settle
unsetopt bang_hist correct correct_all
setopt interactive_comments
__sidecar_end() {
	builtin printf '\033]133;D;@NONCE@;%s;%s;%s\007' $((__sidecar_seq += 1)) $? "${PWD//[[:cntrl:]]/?}"
}
__sidecar_start() { builtin printf '\033]133;C;@NONCE@\007' }
# Themes add hooks at any time, so ours are put last again at each prompt.
__sidecar_prompt() {
	__sidecar_end
	unsetopt prompt_sp
	setopt prompt_percent
	PS1=$'%{\e]133;A;@NONCE@;%L\a%}%# %{\e]133;B;@NONCE@;zsh\a%}'
	PS2=$'%{\e]133;A;@NONCE@;%L\a%}> %{\e]133;Q;@NONCE@;%L\a%}'
	typeset -g +x PS1 PS2
	RPS1= RPS2= HISTFILE=
	precmd_functions=(${precmd_functions:#__sidecar_prompt} __sidecar_prompt)
	preexec_functions=(${preexec_functions:#__sidecar_start} __sidecar_start)
}
unsetopt prompt_sp
precmd_functions+=(__sidecar_prompt)
zle_bracketed_paste=($'\e[?2004h' $'\e[?2004l')
# Plugins requote what is pasted.
zle -A .bracketed-paste bracketed-paste 2>/dev/null || :
