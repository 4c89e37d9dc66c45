package fileformat

import (
	"bytes"
	"context"
	"errors"

	"github.com/apache/thrift/lib/go/thrift"
)

// footer is the start of Parquet's FileMetaData.
type footer struct {
	schema []element // the root, and then its tree, depth first
	rows   int64
}

// element is Parquet's SchemaElement. A number that the file leaves out is unset.
type element struct {
	name                            string
	physical, repetition, converted int32
	children                        int32
	logical                         int16 // which field of the union LogicalType is set
}

const unset = -1

var errDamaged = errors.New("not a Parquet footer")

// parseFooter reads as far as the schema and the number of rows, so data may lack the rest.
func parseFooter(data []byte) (footer, error) {
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(data)}
	d := decoder{thrift.NewTCompactProtocolConf(buffer, nil), context.Background()}
	parsed := footer{rows: unset}
	errEnough := errors.New("enough was read")
	err := d.fields(func(id int16, wireType thrift.TType) (err error) {
		switch {
		case id == 2 && wireType == thrift.LIST:
			parsed.schema, err = d.schema()
		case id == 3 && wireType == thrift.I64:
			parsed.rows, err = d.ReadI64(d.ctx)
		default:
			err = d.Skip(d.ctx, wireType)
		}
		if err == nil && len(parsed.schema) > 0 && parsed.rows != unset {
			return errEnough
		}
		return err
	})
	if !errors.Is(err, errEnough) {
		return footer{}, errDamaged
	}
	return parsed, nil
}

// decoder allocates only for what it has read, never for a length that the file claims.
type decoder struct {
	thrift.TProtocol
	ctx context.Context
}

// fields calls read for each field of a struct, to consume its value.
func (d decoder) fields(read func(id int16, wireType thrift.TType) error) error {
	if _, err := d.ReadStructBegin(d.ctx); err != nil {
		return err
	}
	for {
		_, wireType, id, err := d.ReadFieldBegin(d.ctx)
		if err != nil {
			return err
		}
		if wireType == thrift.STOP {
			return d.ReadStructEnd(d.ctx)
		}
		if err := read(id, wireType); err != nil {
			return err
		}
	}
}

func (d decoder) schema() ([]element, error) {
	wireType, count, err := d.ReadListBegin(d.ctx)
	if err != nil || wireType != thrift.STRUCT {
		return nil, errDamaged
	}
	var schema []element
	for range count {
		e, err := d.element()
		if err != nil {
			return nil, err
		}
		schema = append(schema, e)
	}
	return schema, nil
}

func (d decoder) element() (element, error) {
	e := element{physical: unset, repetition: unset, converted: unset, logical: unset}
	named := false
	err := d.fields(func(id int16, wireType thrift.TType) (err error) {
		switch {
		case id == 1 && wireType == thrift.I32:
			e.physical, err = d.ReadI32(d.ctx)
		case id == 3 && wireType == thrift.I32:
			e.repetition, err = d.ReadI32(d.ctx)
		case id == 4 && wireType == thrift.STRING:
			e.name, err = d.ReadString(d.ctx)
			named = true
		case id == 5 && wireType == thrift.I32:
			e.children, err = d.ReadI32(d.ctx)
		case id == 6 && wireType == thrift.I32:
			e.converted, err = d.ReadI32(d.ctx)
		case id == 10 && wireType == thrift.STRUCT:
			err = d.fields(func(id int16, wireType thrift.TType) error {
				e.logical = id
				return d.Skip(d.ctx, wireType)
			})
		default:
			err = d.Skip(d.ctx, wireType)
		}
		return err
	})
	if err == nil && (!named || e.children < 0) {
		err = errDamaged
	}
	return e, err
}
