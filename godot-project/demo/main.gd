extends Node
## Starts what the command line asks for, and gives each new game a fresh playground.

const Arguments := preload("arguments.gd")
const Session := preload("session.gd")
const Playground := preload("playground.gd")
const Player := preload("player.gd")
const Hud := preload("interface/hud.gd")
const Menu := preload("interface/menu.gd")
const PLAYGROUND := preload("playground.tscn")
## How long a server with --until-empty waits for its first guest, in seconds.
const FIRST_GUEST_TIMEOUT := 60.0

var playground: Playground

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
	var player := get_player()
	_hud.player = player
	_hud.visible = not menu.visible
	if player and player.reads_input == menu.visible:
		player.reads_input = not menu.visible


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		_on_menu_visibility_changed()


## The character of whoever is at this machine, or null.
func get_player() -> Player:
	var is_cut_off := (
		multiplayer.multiplayer_peer.get_connection_status()
		== MultiplayerPeer.CONNECTION_DISCONNECTED
	)
	return (
		playground.get_player(multiplayer.get_unique_id())
		if playground and not is_cut_off
		else null
	)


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
	if playground:
		remove_child(playground)
		playground.queue_free()
	playground = PLAYGROUND.instantiate()
	add_child(playground)
	if session.mode in [Session.Mode.OFFLINE, Session.Mode.HOST]:
		playground.add_player(MultiplayerPeer.TARGET_PEER_SERVER)
	menu.list_stations(playground.get_stations())
	menu.hide()
	_on_menu_visibility_changed()


func _on_peer_connected(id: int) -> void:
	if session.mode != Session.Mode.CLIENT:
		playground.add_player(id)
		print("Player %d has joined" % id)


func _on_peer_disconnected(id: int) -> void:
	var player := playground.get_player(id)
	if player and session.mode != Session.Mode.CLIENT:
		player.queue_free()
		print("Player %d has left" % id)
		if _arguments.until_empty:
			_quit_if_empty.call_deferred()


func _on_menu_visibility_changed() -> void:
	if is_node_ready():
		get_tree().paused = menu.visible and session.mode == Session.Mode.OFFLINE
		var is_playing := not menu.visible and session.mode != Session.Mode.SERVER
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED if is_playing else Input.MOUSE_MODE_VISIBLE


func _on_menu_station_chosen(station: String) -> void:
	if get_player():
		get_player().travel_to.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER, station)
