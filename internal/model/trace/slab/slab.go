// Package slab hands out the memory of a trace's largest tables, and of the events that wait to
// become their rows. What the events give back the tables take, so a load touches each page once.
package slab

import (
	"sync"
	"unsafe"
)

// BlockBytes is the size of every block.
const BlockBytes = 32 << 10

// Block is memory that the garbage collector does not look into.
type Block [BlockBytes]byte

// Pool is the blocks of one load. It is safe for concurrent use.
type Pool struct {
	mu   sync.Mutex
	free []*Block
}

// Get returns a block, which may hold anything.
func (p *Pool) Get() *Block {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.free) - 1; last >= 0 {
		block := p.free[last]
		p.free = p.free[:last]
		return block
	}
	return new(Block)
}

// Put takes a block back.
func (p *Pool) Put(block *Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, block)
}

// Rows is a list that grows in blocks. A Row must hold no pointer, and nothing wider than 4 bytes.
type Rows[Row any] struct {
	blocks []*Block
	length int32
}

// Len returns the number of rows.
func (r *Rows[Row]) Len() int { return int(r.length) }

// At returns a row. Rows never move.
func (r *Rows[Row]) At(index int32) *Row {
	size := uint32(unsafe.Sizeof(*new(Row)))
	perBlock := BlockBytes / size
	return (*Row)(unsafe.Add(unsafe.Pointer(r.blocks[uint32(index)/perBlock]), uint32(index)%perBlock*size))
}

// Add appends a row, which the caller must fill whole.
func (r *Rows[Row]) Add(pool *Pool) (int32, *Row) {
	index := r.length
	if uint32(index)%(BlockBytes/uint32(unsafe.Sizeof(*new(Row)))) == 0 {
		r.blocks = append(r.blocks, pool.Get())
	}
	r.length++
	return index, r.At(index)
}
