class_name InputForger
## Writes a packet of inputs as a client does. Its first bits are an acknowledgement.

const ACK_BITS := 12

var _bytes := PackedByteArray()
var _bit_count := 0


## One tick's packet, with the same even number of words for each of `net_ids`.
func input(tick: int, net_ids: Array, words: Array) -> PackedByteArray:
	# No packet is acknowledged or missing, and the input has no base.
	_bits(0, ACK_BITS + 1)
	_bits(1, 6)
	_number(tick)
	# An input follows, with its list of nodes.
	_bits(0b10, 2)
	for value in [net_ids.size()] + net_ids:
		_number(value)
	for net_id in net_ids:
		# The frame has plain numbers, a new length, no bytes and no layout.
		_bits(0b110, 6)
		_number(words.size())
		for index in words.size():
			if index % 2 == 0:
				_bits(1, 1)
			_number(words[index] << 1 ^ words[index] >> 63)
		_bits(0, 1)
	_bits(0, 2)
	return _bytes


func _bits(value: int, count: int):
	for at in count:
		if _bit_count % 8 == 0:
			_bytes.append(0)
		_bytes[-1] |= (value >> at & 1) << _bit_count % 8
		_bit_count += 1


func _number(value: int):
	if value == 0:
		_bits(0, 1)
	else:
		_bits(0b11111, 5)
		_bits(value, 32)
