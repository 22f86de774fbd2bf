extends Node
## Starts what the command line asks for, and gives each new game a fresh level: the playground or
## the heist. Its MultiplayerSpawner copies the server's level to each client.

const Arguments := preload("arguments.gd")
const Session := preload("session.gd")
const Playground := preload("playground.gd")
const Heist := preload("../heist/heist.gd")
const Hud := preload("interface/hud.gd")
const Menu := preload("interface/menu.gd")
const PLAYGROUND := preload("playground.tscn")
const HEIST := preload("../heist/heist.tscn")
## How long a server with --until-empty waits for its first guest, in seconds.
const FIRST_GUEST_TIMEOUT := 60.0

## The level that is being played. A client has none until the server has sent it.
var level: Node3D:
	get:
		return $Levels.get_child(-1) if $Levels.get_child_count() > 0 else null
var playground: Playground:
	get:
		return level as Playground

var _arguments := Arguments.new()

@onready var session: Session = $Session
@onready var menu: Menu = $Interface/Menu
@onready var _hud: Hud = $Interface/Hud


func _ready() -> void:
	multiplayer.peer_connected.connect(_on_peer_connected)
	multiplayer.peer_disconnected.connect(_on_peer_disconnected)
	var fault := _arguments.read(OS.get_cmdline_user_args(), session)
	if fault:
		printerr(fault)
	if fault or not _start():
		get_tree().quit(1)
	elif _arguments.until_empty:
		get_tree().create_timer(FIRST_GUEST_TIMEOUT).timeout.connect(_quit_if_empty)


func _process(_delta: float) -> void:
	_hud.player = get_player()
	_hud.visible = not menu.visible


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		_on_menu_visibility_changed()


## The character of whoever is at this machine, or null.
func get_player() -> NsPlayer:
	var status := multiplayer.multiplayer_peer.get_connection_status()
	if status == MultiplayerPeer.CONNECTION_DISCONNECTED or not level:
		return null
	return level.call(&"get_player", multiplayer.get_unique_id())


## On the server: starts a fresh level for everyone. Any player may ask for that. Offline,
## `local_count` players share the screen.
@rpc("any_peer", "call_local", "reliable")
func start_level(is_heist: bool, local_count := 1) -> void:
	if not multiplayer.is_server():
		return
	_remove_level()
	$Levels.add_child((HEIST if is_heist else PLAYGROUND).instantiate(), true)
	if is_heist and session.mode == Session.Mode.OFFLINE and local_count > 1:
		(level as Heist).add_local_players(local_count)
	elif session.mode != Session.Mode.SERVER:
		level.call(&"add_player", MultiplayerPeer.TARGET_PEER_SERVER)
	for id in multiplayer.get_peers():
		level.call(&"add_player", id)


func _remove_level() -> void:
	for old in $Levels.get_children():
		$Levels.remove_child(old)
		old.queue_free()


func _start() -> bool:
	match _arguments.mode:
		Session.Mode.HOST:
			return session.host()
		Session.Mode.SERVER:
			Engine.max_fps = Engine.physics_ticks_per_second
			return session.host(true)
		Session.Mode.CLIENT:
			return session.join()
	_on_session_started()
	return true


func _quit_if_empty() -> void:
	if multiplayer.get_peers().is_empty():
		get_tree().quit()


func _on_session_started() -> void:
	if session.mode == Session.Mode.CLIENT:
		_remove_level()
	else:
		start_level(false)
	menu.hide()
	_on_menu_visibility_changed()


func _on_level_entered(entered: Node) -> void:
	var stations := (
		(entered as Playground).get_stations() if entered is Playground else PackedStringArray()
	)
	menu.list_stations(stations)


func _on_peer_connected(id: int) -> void:
	if session.mode != Session.Mode.CLIENT:
		level.call(&"add_player", id)
		print("Player %d has joined" % id)


func _on_peer_disconnected(id: int) -> void:
	var player: NsPlayer = level.call(&"get_player", id) if level else null
	if player and session.mode != Session.Mode.CLIENT:
		player.queue_free()
		print("Player %d has left" % id)
		if _arguments.until_empty:
			_quit_if_empty.call_deferred()


func _on_menu_visibility_changed() -> void:
	if is_node_ready():
		get_tree().paused = menu.visible and session.mode == Session.Mode.OFFLINE
		get_tree().set_group(NsPlayer.GROUP, &"reads_input", not menu.visible)
		var is_playing := not menu.visible and session.mode != Session.Mode.SERVER
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED if is_playing else Input.MOUSE_MODE_VISIBLE


func _on_menu_station_chosen(station: String) -> void:
	if playground and get_player():
		get_player().rpc_id(MultiplayerPeer.TARGET_PEER_SERVER, &"travel_to", station)


func _on_menu_level_chosen(is_heist: bool, local_count: int) -> void:
	if get_player() or session.mode == Session.Mode.OFFLINE:
		start_level.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER, is_heist, local_count)
