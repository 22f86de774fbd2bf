extends KCCProcessor
## Multiplies the damage that a character deals. Of several boosts, the greatest counts.
## A weapon asks with [method of].

@export var multiplier := 2.0


static func of(kcc: KCC) -> float:
	var query := Query.new()
	kcc.execute_stage(&"damage_boost", query)
	return query.greatest


func _damage_boost(_kcc: KCC, _data: KCCData, query: Query) -> void:
	query.greatest = maxf(query.greatest, multiplier)


## The stage object, in which the processors leave their answers.
class Query:
	var greatest := 1.0
