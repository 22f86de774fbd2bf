extends "meter.gd"
## What it costs to record eight moving players for an hour, and to seek in that.

const PLAYER := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
const PLAYER_COUNT := 8
const PATH := "user://benchmark.replay"
const TICKS_IN_A_MINUTE := 3600
const ROUNDS := 7
const SEEKS := 200

var _random := RandomNumberGenerator.new()
var _players := []


func run(is_wanted: Callable):
	if not is_wanted.call("recording"):
		return
	process_physics_priority = 1
	_random.seed = 1
	print("| Recording 8 moving players | Cost |\n|---|---|")
	var world := _open_level()
	_players = world.get_children().slice(1)
	var recorder := NsRecorder.new()
	world.add_child(recorder)
	await _tick_cost(recorder)
	await _hour(recorder)
	_players = []
	world.free()
	await _seeks()
	DirAccess.remove_absolute(PATH)


## Each player turns and looks about all the time, as with a mouse, and jumps now and then.
func _physics_process(_delta: float):
	var time := Engine.get_physics_frames() / 60.0
	for index in _players.size():
		var player: KCC = _players[index]
		player.add_look_rotation(Vector2(0.004 * sin(time), 0.02 + 0.03 * sin(time * 1.3 + index)))
		player.set_input_direction(player.data.look_direction.slide(Vector3.UP).normalized())
		if _random.randf() < 0.005:
			player.jump()


func _open_level() -> Node:
	var nodes := [Level.ground(4000.0)]
	for index in PLAYER_COUNT:
		var player: KCC = PLAYER.instantiate()
		player.name = "Player%d" % index
		player.controller_peer = KCC.CONTROLLER_AI
		player.position.x = 5.0 * index
		nodes.append(player)
	return open(nodes)


func _tick_cost(recorder: NsRecorder):
	var costs := [INF, INF]
	for turn in 2 * ROUNDS:
		if turn % 2 == 1:
			recorder.start(PATH)
		costs[turn % 2] = minf(costs[turn % 2], await frame_time(1800))
		recorder.stop()
	var added: float = 100.0 * (costs[1] / costs[0] - 1.0)
	print("| Added to a frame of %.0f µs | %.1f%% |" % [costs[0], added])


func _hour(recorder: NsRecorder):
	recorder.start(PATH)
	await wait(5 * TICKS_IN_A_MINUTE)
	var before := resident_bytes()
	await wait(55 * TICKS_IN_A_MINUTE)
	var growth := (resident_bytes() - before) / 1e6
	recorder.stop()
	print("| Memory gained from the fifth minute to the sixtieth | %.2f MB |" % growth)
	print("| File, each minute | %.3f MB |" % (FileAccess.get_size(PATH) / 60e6))


func _seeks():
	var world := _open_level()
	var playback := NsPlayback.new()
	playback.root = world
	add_child(playback)
	var start := Time.get_ticks_usec()
	playback.open(PATH)
	print("| Opening the hour | %.1f ms |" % ((Time.get_ticks_usec() - start) / 1000.0))
	var longest := 0
	for turn in SEEKS:
		start = Time.get_ticks_usec()
		playback.seek(_random.randf() * playback.length)
		await wait(1)
		longest = maxi(longest, Time.get_ticks_usec() - start)
	print("| The longest of %d seeks, with its frame | %.1f ms |" % [SEEKS, longest / 1000.0])
	playback.free()
	world.free()
