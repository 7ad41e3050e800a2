#include "reference/pickle/unpickler.h"

namespace ptspec::pickle {

const std::array<Unpickler::Method, 256> Unpickler::kDispatch = [] {
  std::array<Method, 256> table{};
  const auto dispatch = [&](Op op, Method method) { table[static_cast<uint8_t>(op)] = method; };
  dispatch(Op::PROTO, &Unpickler::load_proto);
  dispatch(Op::FRAME, &Unpickler::load_frame);
  dispatch(Op::PERSID, &Unpickler::load_persid);
  dispatch(Op::BINPERSID, &Unpickler::load_binpersid);
  dispatch(Op::NONE, &Unpickler::load_none);
  dispatch(Op::NEWFALSE, &Unpickler::load_false);
  dispatch(Op::NEWTRUE, &Unpickler::load_true);
  dispatch(Op::INT, &Unpickler::load_int);
  dispatch(Op::BININT, &Unpickler::load_binint);
  dispatch(Op::BININT1, &Unpickler::load_binint1);
  dispatch(Op::BININT2, &Unpickler::load_binint2);
  dispatch(Op::LONG, &Unpickler::load_long);
  dispatch(Op::LONG1, &Unpickler::load_long1);
  dispatch(Op::LONG4, &Unpickler::load_long4);
  dispatch(Op::FLOAT, &Unpickler::load_float);
  dispatch(Op::BINFLOAT, &Unpickler::load_binfloat);
  dispatch(Op::STRING, &Unpickler::load_string);
  dispatch(Op::BINSTRING, &Unpickler::load_binstring);
  dispatch(Op::BINBYTES, &Unpickler::load_binbytes);
  dispatch(Op::UNICODE, &Unpickler::load_unicode);
  dispatch(Op::BINUNICODE, &Unpickler::load_binunicode);
  dispatch(Op::BINUNICODE8, &Unpickler::load_binunicode8);
  dispatch(Op::BINBYTES8, &Unpickler::load_binbytes8);
  dispatch(Op::BYTEARRAY8, &Unpickler::load_bytearray8);
  dispatch(Op::NEXT_BUFFER, &Unpickler::load_next_buffer);
  dispatch(Op::READONLY_BUFFER, &Unpickler::load_readonly_buffer);
  dispatch(Op::SHORT_BINSTRING, &Unpickler::load_short_binstring);
  dispatch(Op::SHORT_BINBYTES, &Unpickler::load_short_binbytes);
  dispatch(Op::SHORT_BINUNICODE, &Unpickler::load_short_binunicode);
  dispatch(Op::TUPLE, &Unpickler::load_tuple);
  dispatch(Op::EMPTY_TUPLE, &Unpickler::load_empty_tuple);
  dispatch(Op::TUPLE1, &Unpickler::load_tuple1);
  dispatch(Op::TUPLE2, &Unpickler::load_tuple2);
  dispatch(Op::TUPLE3, &Unpickler::load_tuple3);
  dispatch(Op::EMPTY_LIST, &Unpickler::load_empty_list);
  dispatch(Op::EMPTY_DICT, &Unpickler::load_empty_dictionary);
  dispatch(Op::EMPTY_SET, &Unpickler::load_empty_set);
  dispatch(Op::FROZENSET, &Unpickler::load_frozenset);
  dispatch(Op::LIST, &Unpickler::load_list);
  dispatch(Op::DICT, &Unpickler::load_dict);
  dispatch(Op::INST, &Unpickler::load_inst);
  dispatch(Op::OBJ, &Unpickler::load_obj);
  dispatch(Op::NEWOBJ, &Unpickler::load_newobj);
  dispatch(Op::NEWOBJ_EX, &Unpickler::load_newobj_ex);
  dispatch(Op::GLOBAL, &Unpickler::load_global);
  dispatch(Op::STACK_GLOBAL, &Unpickler::load_stack_global);
  dispatch(Op::EXT1, &Unpickler::load_ext1);
  dispatch(Op::EXT2, &Unpickler::load_ext2);
  dispatch(Op::EXT4, &Unpickler::load_ext4);
  dispatch(Op::REDUCE, &Unpickler::load_reduce);
  dispatch(Op::POP, &Unpickler::load_pop);
  dispatch(Op::POP_MARK, &Unpickler::load_pop_mark);
  dispatch(Op::DUP, &Unpickler::load_dup);
  dispatch(Op::GET, &Unpickler::load_get);
  dispatch(Op::BINGET, &Unpickler::load_binget);
  dispatch(Op::LONG_BINGET, &Unpickler::load_long_binget);
  dispatch(Op::PUT, &Unpickler::load_put);
  dispatch(Op::BINPUT, &Unpickler::load_binput);
  dispatch(Op::LONG_BINPUT, &Unpickler::load_long_binput);
  dispatch(Op::MEMOIZE, &Unpickler::load_memoize);
  dispatch(Op::APPEND, &Unpickler::load_append);
  dispatch(Op::APPENDS, &Unpickler::load_appends);
  dispatch(Op::SETITEM, &Unpickler::load_setitem);
  dispatch(Op::SETITEMS, &Unpickler::load_setitems);
  dispatch(Op::ADDITEMS, &Unpickler::load_additems);
  dispatch(Op::BUILD, &Unpickler::load_build);
  dispatch(Op::MARK, &Unpickler::load_mark);
  dispatch(Op::STOP, &Unpickler::load_stop);
  return table;
}();

}  // namespace ptspec::pickle
