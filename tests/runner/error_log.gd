extends Logger
## Collects the engine's errors and warnings, from any thread.

## Jolt warns of this when a busy machine keeps its worker waiting, and then carries on.
const BUSY_MACHINE := "job system exceeded the maximum number of jobs"

var _entries := []
var _mutex := Mutex.new()


func _log_error(function, file, line, code, rationale, _editor_notify, type, _backtraces):
	if BUSY_MACHINE in code:
		return
	var entry := {
		text = ("%s %s" % [code, rationale]).strip_edges(),
		place = "%s:%d" % [file, line],
		aborted_function = function if type == ERROR_TYPE_SCRIPT else "",
	}
	_mutex.lock()
	_entries.append(entry)
	_mutex.unlock()


## Returns what was logged since the last call. Each entry has the message's [code]text[/code], its
## [code]place[/code] in the source and, for a script error, the [code]aborted_function[/code].
func take() -> Array:
	_mutex.lock()
	var taken := _entries
	_entries = []
	_mutex.unlock()
	return taken
