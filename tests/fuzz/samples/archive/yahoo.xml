<ystfeed><vespaadd><document>
<uri>1</uri><subject>Why is tea brown?</subject><bestanswer>Tannins&lt;br /&gt;</bestanswer>
<nbestanswers><answer_item>Milk</answer_item></nbestanswers>
<maincat>Food</maincat><date>1773480600</date>
</document></vespaadd></ystfeed>
