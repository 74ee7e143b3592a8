package jsonv

import (
	"encoding/json"
	"hash/maphash"
)

var seed = maphash.MakeSeed()

// Hash returns a number that is the same for values that are [Equal], and all but never for others.
// It holds only within this process.
func Hash(v any) uint64 {
	switch v := v.(type) {
	case string:
		return HashString(v)
	case json.Number:
		return Mix('0', HashString(canonical(v)))
	case []any:
		hash := uint64('[')
		for _, item := range v {
			hash = Mix(hash, Hash(item))
		}
		return hash
	case map[string]any:
		sum := uint64(0) // a sum, since members have no order
		for key, member := range v {
			sum += Mix(HashString(key), Hash(member))
		}
		return Mix('{', sum)
	}
	return Mix('t', HashString(Key(v)))
}

// HashString is Hash for a string.
func HashString(s string) uint64 { return maphash.String(seed, s) }

// HashBytes is Hash for the string that b holds.
func HashBytes(b []byte) uint64 { return maphash.Bytes(seed, b) }

// Mix returns the hash of two hashes in their order.
func Mix(first, second uint64) uint64 { return maphash.Comparable(seed, [2]uint64{first, second}) }
