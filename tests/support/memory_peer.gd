class_name MemoryPeer
extends MultiplayerPeerExtension
## A peer whose packets never leave the process, so that a test does not depend on real time.

## How many bytes this peer has sent.
var sent := 0
## How many bytes other peers have sent to this one.
var received := 0
## If set, it is called with each outgoing packet, and returns an array of packets to send instead.
var tamper := Callable()

var _id: int
var _status := CONNECTION_CONNECTED
var _others := {}
var _events := []
var _inbox := []
var _target := 0
var _channel := 0
var _mode := TRANSFER_MODE_RELIABLE


func _init(id: int, server: MemoryPeer = null):
	_id = id
	if server:
		_add_connection(server)
		server._add_connection(self)


func _add_connection(other: MemoryPeer):
	_others[other._id] = weakref(other)
	_events.append([&"peer_connected", other._id])


func _remove_connection(id: int):
	_others.erase(id)
	_inbox = _inbox.filter(func(packet): return packet.from != id)
	_events.append([&"peer_disconnected", id])


func _poll():
	while _events:
		var event: Array = _events.pop_front()
		emit_signal(event[0], event[1])
		if event == [&"peer_disconnected", 1]:
			_status = CONNECTION_DISCONNECTED


func _put_packet_script(bytes: PackedByteArray) -> Error:
	for id in _others:
		var other: MemoryPeer = _others[id].get_ref()
		# A target of 0 means every peer, and a negative one means every peer but that one.
		var is_target: bool = _target == id or (_target <= 0 and _target != -id)
		if other and is_target:
			var packets = tamper.call(bytes) if tamper else [bytes]
			for packet in packets:
				sent += packet.size()
				other.received += packet.size()
				other._inbox.append({from = _id, bytes = packet, channel = _channel, mode = _mode})
	return OK


func _get_packet_script() -> PackedByteArray:
	return _inbox.pop_front().bytes


func _get_available_packet_count() -> int:
	return _inbox.size()


func _get_packet_peer() -> int:
	return _inbox[0].from


func _get_packet_channel() -> int:
	return _inbox[0].channel


func _get_packet_mode() -> TransferMode:
	return _inbox[0].mode


func _get_max_packet_size() -> int:
	return 1 << 24


func _set_target_peer(id: int):
	_target = id


func _set_transfer_channel(channel: int):
	_channel = channel


func _get_transfer_channel() -> int:
	return _channel


func _set_transfer_mode(mode: TransferMode):
	_mode = mode


func _get_transfer_mode() -> TransferMode:
	return _mode


func _disconnect_peer(id: int, _force: bool):
	var other: MemoryPeer = _others[id].get_ref()
	if other:
		other._remove_connection(_id)
	_remove_connection(id)


func _close():
	for id in _others.keys():
		_disconnect_peer(id, true)
	_status = CONNECTION_DISCONNECTED


func _is_server() -> bool:
	return _id == 1


func _is_server_relay_supported() -> bool:
	return true


func _get_unique_id() -> int:
	return _id


func _get_connection_status() -> ConnectionStatus:
	return _status
