extends Node
## Plays alone, hosts, serves or joins. This is all the network code that the addon needs: a peer.

## Another game has begun, in [member mode].
signal started

enum Mode { OFFLINE, HOST, SERVER, CLIENT }

const LOOPBACK := "127.0.0.1"
const MAX_CLIENTS := 16
## How long a client waits for an answer, in seconds.
const JOIN_TIMEOUT := 20.0

var mode := Mode.OFFLINE
## What the connection is doing, or why it ended, in words.
var status := "Playing offline"
## What a host listens on. Only this machine can reach the default; "*" lets any in.
var bind_address := LOOPBACK
## The server to join.
var address := LOOPBACK
## At 0 a host takes any free port, and leaves it here.
var port := 7777
## Seconds added to the round trip.
var delay := 0.0:
	set(value):
		delay = value
		_tune_link()
## The share of packets that is lost each way.
var loss := 0.0:
	set(value):
		loss = value
		_tune_link()

var _link: NsLinkSimulator
var _patience := INF


func _ready() -> void:
	multiplayer.connected_to_server.connect(_on_connected)
	multiplayer.connection_failed.connect(_on_no_answer, CONNECT_DEFERRED)
	multiplayer.server_disconnected.connect(leave.bind("The server has gone"), CONNECT_DEFERRED)


func _process(delta: float) -> void:
	_patience -= delta
	if _patience < 0.0:
		_on_no_answer()


func _exit_tree() -> void:
	_replace_link(null)


## Listens for players. Returns false, with the reason in [member status], if it cannot.
func host(is_dedicated := false) -> bool:
	if not _can_listen():
		return false
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(bind_address)
	if peer.create_server(port, MAX_CLIENTS) != OK:
		return _refuse("Cannot listen on %s:%d" % [bind_address, port])
	port = peer.host.get_local_port()
	var text := "Listening on %s:%d" % [bind_address, port]
	_start(Mode.SERVER if is_dedicated else Mode.HOST, peer, text)
	return true


## Starts to connect. Returns false, with the reason in [member status], if it cannot.
func join() -> bool:
	var found := IP.resolve_hostname(address) if address else ""
	if not found.is_valid_ip_address() or port == 0:
		return _refuse('There is no server "%s:%d"' % [address, port])
	var peer := ENetMultiplayerPeer.new()
	var own_port := 0
	if found == LOOPBACK:
		# A client heeds its bind address only when it is given a port.
		peer.set_bind_ip(LOOPBACK)
		own_port = _try_port(0, LOOPBACK)
	if peer.create_client(found, port, 0, 0, 0, own_port) != OK:
		return _refuse("Cannot reach %s:%d" % [address, port])
	_start(Mode.CLIENT, peer, "Joining %s:%d" % [address, port])
	_patience = JOIN_TIMEOUT
	return true


## Starts a headless copy of the game as a dedicated server, and joins it.
func join_own_server() -> bool:
	if not _can_listen():
		return false
	port = _try_port(port, bind_address)
	var arguments: PackedStringArray = ["--headless", "--no-header"]
	if OS.has_feature("editor"):
		arguments += PackedStringArray(["--path", ProjectSettings.globalize_path("res://")])
	arguments.append_array(["--", "--server", "--until-empty"])
	arguments.append_array(["--bind", bind_address, "--port", str(port)])
	if OS.create_process(OS.get_executable_path(), arguments) < 0:
		return _refuse("Cannot start a server")
	address = LOOPBACK if bind_address == "*" else bind_address
	return join()


func leave(reason := "Playing offline") -> void:
	_start(Mode.OFFLINE, null, reason)


func _start(new_mode: Mode, peer: MultiplayerPeer, text: String) -> void:
	mode = new_mode
	_patience = INF
	_replace_link(peer)
	started.emit()
	_report(text)


func _replace_link(peer: MultiplayerPeer) -> void:
	if _link:
		_link.close()
	_link = NsLinkSimulator.new() if peer else null
	if _link:
		_link.peer = peer
		_tune_link()
		multiplayer.multiplayer_peer = _link
	else:
		multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()


func _tune_link() -> void:
	if _link:
		_link.delay = delay
		_link.loss = loss


func _can_listen() -> bool:
	if bind_address != "*" and not bind_address.is_valid_ip_address():
		return _refuse('Cannot listen on "%s": give an IP address, or *' % bind_address)
	if _try_port(port, bind_address) == 0:
		var text := "Cannot listen on %s:%d: the port is taken, or the address is another machine's"
		return _refuse(text % [bind_address, port])
	return true


## The port that a socket gets when it asks for this one, or 0 if it gets none.
func _try_port(wanted: int, on_address: String) -> int:
	var probe := PacketPeerUDP.new()
	var got := probe.get_local_port() if probe.bind(wanted, on_address) == OK else 0
	probe.close()
	return got


func _refuse(reason: String) -> bool:
	_report(reason)
	return false


func _report(text: String) -> void:
	status = text
	print(text)


func _on_connected() -> void:
	_patience = INF
	_report("Joined %s:%d" % [address, port])


func _on_no_answer() -> void:
	leave("No answer from %s:%d" % [address, port])
