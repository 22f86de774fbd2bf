extends "../stage.gd"
## Gives the example a server on a free local port, and a multiplayer API of its own.

var _peer := ENetMultiplayerPeer.new()


func _enter_tree():
	get_tree().set_multiplayer(SceneMultiplayer.new(), get_path())


func _exit_tree():
	multiplayer.multiplayer_peer = null
	_peer.close()
	get_tree().set_multiplayer(null, get_path())


func argument_for(_argument: Dictionary) -> Variant:
	_peer.set_bind_ip("127.0.0.1")
	test.check_eq(_peer.create_server(0), OK)
	return _peer


func check_result(_subject: Object):
	test.check(multiplayer.multiplayer_peer is NsLinkSimulator)
	test.check(multiplayer.is_server())
