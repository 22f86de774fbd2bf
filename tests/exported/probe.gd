extends Node
## An autoload that checks the exported demo: alone, as a client or as a server.

const PRESETS := "res://addons/ns_gameplay/presets"

var _has_server_seen_jump := false


func _ready() -> void:
	var arguments := OS.get_cmdline_user_args()
	var role := (
		"server" if "--server" in arguments else "client" if "--join" in arguments else "player"
	)
	_expect(OS.has_feature("template"), "an exported game")
	_expect(OS.has_feature("dedicated_server") == (role == "server"), "the export of the " + role)
	_expect(not OS.has_environment("GDRUST_SUPPRESSED_WARNINGS"), "the environment as it was")
	_load_presets()
	if role == "server":
		await _watch_guest()
	else:
		await _jump(role == "client")
	print("ok ", role)
	get_tree().quit()


func _load_presets() -> void:
	var files := DirAccess.get_files_at(PRESETS)
	_expect("hatchback.ron" in files, "the presets")
	for file: String in files:
		var vehicle := NsVehicle.new()
		var error := vehicle.load_preset(PRESETS.path_join(file))
		_expect(error == OK and vehicle.get_child_count() >= 2, "wheels from " + file)
		vehicle.free()


func _jump(is_client: bool) -> void:
	if is_client:
		await multiplayer.connected_to_server
	var player := await _standing(func(kcc: KCC) -> bool: return kcc.is_controlled_here())
	print("standing")
	var floor_height := player.global_position.y
	var has_risen := false
	# A server on a busy machine may miss one jump.
	while not has_risen or (is_client and not _has_server_seen_jump):
		player.jump()
		await get_tree().physics_frame
		has_risen = has_risen or player.global_position.y > floor_height + 0.5


@rpc("authority", "reliable")
func _confirm_jump() -> void:
	_has_server_seen_jump = true


func _watch_guest() -> void:
	var guest: int = await multiplayer.peer_connected
	var player := await _standing(func(kcc: KCC) -> bool: return kcc.controller_peer == guest)
	await player.jumped
	_confirm_jump.rpc_id(guest)
	await multiplayer.peer_disconnected


func _standing(is_wanted: Callable) -> KCC:
	while true:
		await get_tree().physics_frame
		for kcc: KCC in get_tree().root.find_children("*", "KCC", true, false):
			if (
				kcc.controller_peer != KCC.CONTROLLER_AI
				and kcc.is_on_floor()
				and is_wanted.call(kcc)
			):
				return kcc
	return null


func _expect(holds: bool, what: String) -> void:
	if not holds:
		push_error("Expected %s." % what)
		get_tree().quit(1)
