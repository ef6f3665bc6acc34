package results

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/capture/capture/verdict"
)

// quickly gives the options for decoding one manifest. A year's history has tens of thousands of
// entries, which mostly repeat one another.
func quickly() json.Options {
	readers := json.JoinUnmarshalers(metricsReader(),
		sharing[ConfigText](), sharing[map[string]string](), sharing[[]verdict.Problem]())
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
		json.WithUnmarshalers(readers))
}

// sharing gives an entry the value of the one before, if that had the same text.
func sharing[T any]() *json.Unmarshalers {
	var lastText []byte
	var last *T
	return json.UnmarshalFromFunc(func(d *jsontext.Decoder, value *T) error {
		text, err := d.ReadValue()
		if last == nil || !bytes.Equal(text, lastText) {
			lastText, last = bytes.Clone(text), new(T)
			err = cmp.Or(err, json.Unmarshal(text, last, jsontext.AllowInvalidUTF8(true)))
		}
		*value = *last
		return err
	})
}

// metricsReader makes each map of metrics at its full size, with the names of the one before.
func metricsReader() *json.Unmarshalers {
	var names []string
	return json.UnmarshalFromFunc(func(d *jsontext.Decoder, metrics *map[string]float64) error {
		if d.PeekKind() != '{' {
			return json.SkipFunc
		}
		_, err := d.ReadToken()
		*metrics = make(map[string]float64, len(names))
		for i := 0; err == nil && d.PeekKind() == '"'; i++ {
			quoted, _ := d.ReadValue() // the next read repeats its error
			if i == len(names) || len(quoted) < 2 || string(quoted[1:len(quoted)-1]) != names[i] {
				name, _ := jsontext.AppendUnquote(nil, quoted)
				names = append(names[:i], string(name))
			}
			var value jsontext.Token
			if value, err = d.ReadToken(); err == nil && value.Kind() != '0' {
				return fmt.Errorf("%s is not a number", names[i])
			} else if err == nil {
				(*metrics)[names[i]] = value.Float()
			}
		}
		if err == nil {
			_, err = d.ReadToken()
		}
		return err
	})
}
