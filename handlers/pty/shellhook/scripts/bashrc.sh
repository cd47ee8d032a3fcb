if [ -n '@NORC@' ]; then :
elif [ -n '@LOGIN@' ]; then
	[ -r /etc/profile ] && . /etc/profile
	if [ -r ~/.bash_profile ]; then . ~/.bash_profile
	elif [ -r ~/.bash_login ]; then . ~/.bash_login
	elif [ -r ~/.profile ]; then . ~/.profile
	fi
elif [ -r ~/.bashrc ]; then . ~/.bashrc
fi
