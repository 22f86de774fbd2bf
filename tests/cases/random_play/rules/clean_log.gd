extends "rule.gd"
## Nothing logs an error or a warning. The runner would notice too, but could not say when.

const ErrorLog := preload("res://runner/error_log.gd")

var _log := ErrorLog.new()


func _init(played: Node):
	super(played)
	OS.add_logger(_log)


## The things involved are those that the message names, or else the players.
func check():
	for entry in _log.take():
		var named: Array = game.things.filter(func(thing): return thing.title in entry.text)
		var involved: Array = named if named else game.of_kind(Thing.Kind.PLAYER)
		fail(entry.place, "%s (%s)" % [entry.text, entry.place], involved)


func finish():
	OS.remove_logger(_log)
