<?xml version='1.0' encoding='UTF-8'?>
<tileset version="1.8" name="meadow" tilewidth="16" tileheight="16" tilecount="60" columns="10">
 <image source="art/meadow.png" width="160" height="96" />
 <tile id="47">
  <objectgroup>
   <object id="1" x="0" y="0">
    <polygon points="0,16 16,0 16,16" />
   </object>
  </objectgroup>
 </tile>
 <tile id="48">
  <objectgroup>
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,16 0,16" />
   </object>
  </objectgroup>
 </tile>
 <tile id="49">
  <objectgroup>
   <object id="1" x="0" y="0">
    <polygon points="0,0 16,0 16,4 0,4" />
   </object>
  </objectgroup>
 </tile>
 <tile id="50" type="ladder">
  <objectgroup>
   <object id="1" x="0" y="0">
    <polygon points="5,0 11,0 11,16 5,16" />
   </object>
  </objectgroup>
 </tile>
 <tile id="51" />
 <tile id="52" type="coin">
  <animation>
   <frame tileid="52" duration="400" />
   <frame tileid="53" duration="110" />
   <frame tileid="54" duration="110" />
   <frame tileid="55" duration="110" />
  </animation>
 </tile>
 <wangsets>
  <wangset name="Ground" type="mixed" tile="0">
   <wangcolor name="Ground" color="#35a463" tile="0" probability="1" />
   <wangtile tileid="1" wangid="0,0,0,0,0,0,1,0" />
   <wangtile tileid="2" wangid="0,0,0,0,1,0,0,0" />
   <wangtile tileid="3" wangid="0,0,0,0,1,0,1,0" />
   <wangtile tileid="4" wangid="0,0,0,0,1,1,1,0" />
   <wangtile tileid="5" wangid="0,0,1,0,0,0,0,0" />
   <wangtile tileid="6" wangid="0,0,1,0,0,0,1,0" />
   <wangtile tileid="7" wangid="0,0,1,0,1,0,0,0" />
   <wangtile tileid="8" wangid="0,0,1,0,1,0,1,0" />
   <wangtile tileid="9" wangid="0,0,1,0,1,1,1,0" />
   <wangtile tileid="10" wangid="0,0,1,1,1,0,0,0" />
   <wangtile tileid="11" wangid="0,0,1,1,1,0,1,0" />
   <wangtile tileid="12" wangid="0,0,1,1,1,1,1,0" />
   <wangtile tileid="13" wangid="1,0,0,0,0,0,0,0" />
   <wangtile tileid="14" wangid="1,0,0,0,0,0,1,0" />
   <wangtile tileid="15" wangid="1,0,0,0,0,0,1,1" />
   <wangtile tileid="16" wangid="1,0,0,0,1,0,0,0" />
   <wangtile tileid="17" wangid="1,0,0,0,1,0,1,0" />
   <wangtile tileid="18" wangid="1,0,0,0,1,0,1,1" />
   <wangtile tileid="19" wangid="1,0,0,0,1,1,1,0" />
   <wangtile tileid="20" wangid="1,0,0,0,1,1,1,1" />
   <wangtile tileid="21" wangid="1,0,1,0,0,0,0,0" />
   <wangtile tileid="22" wangid="1,0,1,0,0,0,1,0" />
   <wangtile tileid="23" wangid="1,0,1,0,0,0,1,1" />
   <wangtile tileid="24" wangid="1,0,1,0,1,0,0,0" />
   <wangtile tileid="25" wangid="1,0,1,0,1,0,1,0" />
   <wangtile tileid="26" wangid="1,0,1,0,1,0,1,1" />
   <wangtile tileid="27" wangid="1,0,1,0,1,1,1,0" />
   <wangtile tileid="28" wangid="1,0,1,0,1,1,1,1" />
   <wangtile tileid="29" wangid="1,0,1,1,1,0,0,0" />
   <wangtile tileid="30" wangid="1,0,1,1,1,0,1,0" />
   <wangtile tileid="31" wangid="1,0,1,1,1,0,1,1" />
   <wangtile tileid="32" wangid="1,0,1,1,1,1,1,0" />
   <wangtile tileid="33" wangid="1,0,1,1,1,1,1,1" />
   <wangtile tileid="34" wangid="1,1,1,0,0,0,0,0" />
   <wangtile tileid="35" wangid="1,1,1,0,0,0,1,0" />
   <wangtile tileid="36" wangid="1,1,1,0,0,0,1,1" />
   <wangtile tileid="37" wangid="1,1,1,0,1,0,0,0" />
   <wangtile tileid="38" wangid="1,1,1,0,1,0,1,0" />
   <wangtile tileid="39" wangid="1,1,1,0,1,0,1,1" />
   <wangtile tileid="40" wangid="1,1,1,0,1,1,1,0" />
   <wangtile tileid="41" wangid="1,1,1,0,1,1,1,1" />
   <wangtile tileid="42" wangid="1,1,1,1,1,0,0,0" />
   <wangtile tileid="43" wangid="1,1,1,1,1,0,1,0" />
   <wangtile tileid="44" wangid="1,1,1,1,1,0,1,1" />
   <wangtile tileid="45" wangid="1,1,1,1,1,1,1,0" />
   <wangtile tileid="46" wangid="1,1,1,1,1,1,1,1" />
  </wangset>
 </wangsets>
</tileset>
