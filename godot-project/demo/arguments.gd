extends RefCounted
## The demo's command line: what comes after Godot's own arguments and a [code]--[/code].

const Session := preload("session.gd")
const USAGE := (
	"--host | --join [address] | --server, with --port <number>, --bind <address>, "
	+ "--delay <ms>, --loss <percent>, --until-empty"
)
const MODES: Dictionary[String, Session.Mode] = {
	"--host": Session.Mode.HOST, "--join": Session.Mode.CLIENT, "--server": Session.Mode.SERVER
}
## The greatest value of each number.
const LIMITS: Dictionary[String, int] = {"--port": 65535, "--delay": 1000, "--loss": 50}

var mode := Session.Mode.OFFLINE
## Whether a host or a server quits when its last guest has left.
var until_empty := false


## Puts the settings into `session`. Returns what is wrong with the words, or nothing.
func read(words: PackedStringArray, session: Session) -> String:
	var left: Array[String] = []
	left.assign(words)
	while left:
		var flag: String = left.pop_front()
		var value: String = left.pop_front() if left and not left[0].begins_with("--") else ""
		var fault := _take(flag, value, session)
		if fault:
			return "%s. The arguments are: %s" % [fault, USAGE]
	return ""


func _take(flag: String, value: String, session: Session) -> String:
	if flag in LIMITS:
		if not value.is_valid_int() or value.to_int() < 0 or value.to_int() > LIMITS[flag]:
			return '%s needs a whole number from 0 to %d, not "%s"' % [flag, LIMITS[flag], value]
	elif flag in MODES and mode != Session.Mode.OFFLINE:
		return "Only one of --host, --join and --server can be given"
	elif value and flag in ["--host", "--server", "--until-empty"]:
		return '%s takes no value, but has "%s"' % [flag, value]
	mode = MODES.get(flag, mode)
	match flag:
		"--host", "--server":
			pass
		"--join":
			session.address = value if value else session.address
		"--bind":
			session.bind_address = value
		"--port":
			session.port = value.to_int()
		"--delay":
			session.delay = value.to_int() / 1000.0
		"--loss":
			session.loss = value.to_int() / 100.0
		"--until-empty":
			until_empty = true
		_:
			return '"%s" is not an argument' % flag
	return ""
