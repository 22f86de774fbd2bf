extends "leg.gd"
## The pause menu.

const Session := preload("res://demo/session.gd")


func get_steps() -> Array[Callable]:
	return [
		_shows_the_debug_overlay,
		_pauses,
		_is_told_of_a_bad_address,
		_hosts_on_this_machine_only,
		_worsens_the_link,
		_leaves
	]


func _shows_the_debug_overlay() -> bool:
	var overlay: NsDebugOverlay = main.get_node("Overlay")
	var was_hidden := not overlay.visible
	await visit("Plaza")
	await tap(KEY_F3, 0.2)
	return was_hidden and overlay.visible


func _pauses() -> bool:
	await tap(KEY_F3)
	await tap(KEY_SPACE)
	await tap(KEY_ESCAPE)
	var height := place.y
	await wait(1.0)
	return main.menu.visible and height > 0.2 and place.y == height


func _is_told_of_a_bad_address() -> bool:
	var field: LineEdit = main.menu.get_node("%Bind")
	var before := field.text
	field.text = "here"
	await click("%Host")
	field.text = before
	var status: Label = main.menu.get_node("%Status")
	return main.session.mode == Session.Mode.OFFLINE and '"here"' in status.text


func _hosts_on_this_machine_only() -> bool:
	(main.menu.get_node("%Port") as SpinBox).value = 0
	await click("%Host")
	await visit("Stairs")
	return main.session.status.begins_with("Listening on 127.0.0.1:") and await walk_to(0, -6)


func _worsens_the_link() -> bool:
	await tap(KEY_ESCAPE)
	for slider: String in ["%Delay", "%Loss"]:
		(main.menu.get_node(slider) as Slider).grab_focus()
		await tap(KEY_RIGHT)
		await tap(KEY_RIGHT)
	var link: NsLinkSimulator = multiplayer.multiplayer_peer
	var is_worse := is_equal_approx(link.delay, 0.01) and is_equal_approx(link.loss, 0.02)
	return is_worse and not get_tree().paused


func _leaves() -> bool:
	await click("%Leave")
	await wait(0.5)
	return multiplayer.multiplayer_peer is OfflineMultiplayerPeer and player.is_on_floor()
