extends Node
## Times whole frames, each of one physics tick, in a world that holds nothing else.

const THREADS := "/proc/self/task"
const MAX_THREADS := "ns_gameplay/simulation/max_threads"
const WARM_UP := 90
const MEASURED := 120


## Microseconds that all threads have run, so that other programs count for little. Where the
## system does not tell, the time of day.
static func now() -> float:
	var threads := _threads()
	var total := 0.0 if threads else float(Time.get_ticks_usec())
	for thread in threads:
		var file := FileAccess.open(THREADS.path_join(thread + "/schedstat"), FileAccess.READ)
		total += file.get_line().get_slice(" ", 0).to_float() / 1000.0 if file else 0.0
	return total


## The bytes of the process that are in memory, or NAN where the system does not tell. Mapped files
## are left out, since the system drops their pages at will.
static func resident_bytes() -> float:
	var file := FileAccess.open("/proc/self/status", FileAccess.READ)
	while file and not file.eof_reached():
		var line := file.get_line()
		if line.begins_with("RssAnon:"):
			return line.get_slice(":", 1).strip_edges().to_float() * 1024.0
	return NAN


static func _threads() -> PackedStringArray:
	return DirAccess.get_directories_at(THREADS) if DirAccess.dir_exists_absolute(THREADS) else []


## A new world with these nodes in it. Free it afterwards.
func open(nodes: Array) -> Node:
	var world := SubViewport.new()
	world.own_world_3d = true
	add_child(world)
	for node in nodes:
		world.add_child(node)
	return world


## A new world with these nodes in it, whose multiplayer API has `peer`. End it with `close_peer()`.
func open_peer(peer: MultiplayerPeer, nodes: Array) -> Node:
	var world := open(nodes)
	var api := SceneMultiplayer.new()
	api.server_relay = false
	get_tree().set_multiplayer(api, world.get_path())
	api.multiplayer_peer = peer
	return world


func close_peer(world: Node):
	var path := world.get_path()
	world.free()
	get_tree().set_multiplayer(null, path)


func wait(ticks: int):
	for tick in ticks:
		await get_tree().physics_frame


## The mean frame of the worlds that are open, in microseconds of processor time. The addon keeps to
## one thread meanwhile.
func frame_time(ticks := MEASURED) -> float:
	ProjectSettings.set_setting(MAX_THREADS, 1)
	await wait(WARM_UP)
	var threads := _threads()
	var start := now()
	await wait(ticks)
	var mean := (now() - start) / ticks
	ProjectSettings.set_setting(MAX_THREADS, 0)
	# A thread that ends takes its time out of the total.
	return mean if threads == _threads() else await frame_time(ticks)


## The mean of the next frames, in microseconds of the time of day, with default settings.
func frame_time_by_clock(ticks := MEASURED) -> float:
	var start := Time.get_ticks_usec()
	await wait(ticks)
	return float(Time.get_ticks_usec() - start) / ticks


## The longest of the next frames, in microseconds of the time of day.
func longest_frame(ticks: int) -> int:
	var longest := 0
	for tick in ticks:
		var start := Time.get_ticks_usec()
		await wait(1)
		longest = maxi(longest, Time.get_ticks_usec() - start)
	return longest
