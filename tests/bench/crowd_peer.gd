extends MemoryPeer
## A server's peer with one real client, and stand-ins for the others, which cost next to nothing.
##
## A stand-in repeats the real client's reliable packets, so it subscribes to the same nodes by the
## same ids. It steers its own player, and acknowledges each snapshot a round trip later.

const REAL_CLIENT := 2
## In ticks.
const ROUND_TRIP := 9
## The bytes that the engine puts before the bytes of an RPC.
const ENVELOPE_SIZE := 4
## The steps of a yaw in one turn, and of a direction in one unit.
const TURN := 65536
const UNIT := 511

## The bytes of snapshots that all clients together have been sent.
var snapshot_bytes := 0

var _client_count: int
var _envelope := PackedByteArray()
## For each tick to come, each client's input.
var _inputs := []
## For each client, how many packets of snapshots it has been sent, and the same for recent ticks.
var _packet_counts := PackedInt32Array()
var _past_counts := []


func _init(client_count: int):
	super(1)
	_client_count = client_count
	_packet_counts.resize(client_count)
	for index in range(1, client_count):
		_events.append([&"peer_connected", REAL_CLIENT + index])


## For the real client's [member tamper]: sends its reliable packet from each stand-in too.
func repeat(bytes: PackedByteArray, client: MemoryPeer) -> Array:
	if client._mode == TRANSFER_MODE_RELIABLE:
		for index in range(1, _client_count):
			_arrive(index, bytes)
	else:
		_envelope = bytes.slice(0, ENVELOPE_SIZE)
	return [bytes]


## Writes the inputs of the next ticks in advance, so that this is not timed. Each player walks
## forward and weaves. The players must be the first nodes in the level.
func plan_inputs(ticks: int):
	for tick in ticks:
		var packets := []
		for index in _client_count:
			var yaw := 2.0 * sin(tick * 0.02 + index) + tick * 0.01
			var words := [
				roundi(yaw / TAU * TURN), 0, roundi(-sin(yaw) * UNIT), roundi(-cos(yaw) * UNIT)
			]
			words.append_array([0, 0, 0, 0, 0, 0])
			var number := Engine.get_physics_frames() + tick
			packets.append(_envelope + InputForger.new().input(number, [index + 1], words))
		_inputs.append(packets)


## Call in each tick. Once the real client has gone, a stand-in takes its place too.
func send_inputs():
	_past_counts.append(_packet_counts.duplicate())
	var acknowledged: PackedInt32Array = _past_counts[maxi(_past_counts.size() - ROUND_TRIP, 0)]
	var packets: Array = _inputs.pop_front()
	for index in range(1 if _others else 0, _client_count):
		var packet: PackedByteArray = packets[index]
		var ack := acknowledged[index] % (1 << InputForger.ACK_BITS)
		packet.encode_u16(ENVELOPE_SIZE, packet.decode_u16(ENVELOPE_SIZE) | ack)
		_arrive(index, packet)


## Cuts the real client off, and does not tell the server.
func replace_real_client():
	_others[REAL_CLIENT].get_ref()._others.clear()
	_others.clear()


func _arrive(index: int, bytes: PackedByteArray):
	_inbox.append(
		{from = REAL_CLIENT + index, bytes = bytes, channel = 0, mode = TRANSFER_MODE_RELIABLE}
	)


func _put_packet_script(bytes: PackedByteArray) -> Error:
	if _mode == TRANSFER_MODE_UNRELIABLE:
		snapshot_bytes += bytes.size()
		_packet_counts[_target - REAL_CLIENT] += 1
	return super(bytes) if _target == REAL_CLIENT else OK
